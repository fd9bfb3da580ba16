//! Makes one path of many that are alike: the keys of an object that are ids, and the levels of a tree.

use unspool_sdk::Kind;

use super::facts::Observed;

pub fn fold(field: &mut Observed) {
    if is_keyed_by_id(field) {
        field.fold();
    }
    for (name, member) in field.members.iter_mut() {
        fold_tree(name, member);
        fold(member);
    }
    field.items.iter_mut().chain(&mut field.any_member).for_each(|inner| fold(inner));
}

/// The items of an array, or the values of an object that is keyed by id.
pub fn elements(field: &Observed) -> Option<&Observed> {
    field.items.as_deref().or(field.any_member.as_deref()).filter(|elements| elements.total() > 0)
}

/// Whether the elements of the field called `name` have such a field too.
pub fn is_tree(name: &str, field: &Observed) -> bool {
    let again = elements(field).and_then(|node| node.members.get(name));
    again.is_some_and(|again| {
        again.only_kind() == field.only_kind() && again.items.is_none() && again.members.is_empty()
    })
}

fn fold_tree(name: &str, field: &mut Observed) {
    let has_children = |node: &Observed| node.members.get(name).is_some_and(|inner| inner.count(Kind::Object) > 0);
    if field.members.iter().any(|(_, node)| has_children(node))
        && field.members.iter().all(|(_, node)| node.only_kind() == Some(Kind::Object))
    {
        field.fold();
    }
    let is_keyed = field.any_member.is_some();
    let Some(node) = field.items.as_mut().or(field.any_member.as_mut()) else { return };
    while let Some(position) = node.members.position(name) {
        let children = &mut node.members[position];
        if is_keyed {
            children.fold();
        }
        let is_node = |deeper: &mut Box<Observed>| deeper.only_kind().is_none_or(|kind| kind == Kind::Object);
        let Some(deeper) = children.items.take_if(is_node).or_else(|| children.any_member.take_if(is_node)) else {
            break;
        };
        if deeper.total() == 0 {
            break;
        }
        node.absorb(*deeper);
    }
}

fn is_keyed_by_id(object: &Observed) -> bool {
    let (count, members) = (object.members.len(), || object.members.iter().map(|(_, member)| member));
    let names = || object.members.iter().map(|(name, _)| name);
    let kind = members().find_map(Observed::only_kind);
    if count < 2 || members().any(|member| member.kinds().any(|other| Some(other) != kind)) {
        return false;
    }
    let typical = &object.members[count / 2].members;
    let is_typical = |member: &&Observed| {
        let shared = member.members.iter().filter(|(name, _)| typical.get(name).is_some()).count();
        shared > 0 && 2 * shared >= member.members.len().max(typical.len())
    };
    let are_alike = 5 * members().filter(is_typical).count() >= 4 * count;
    // A key that most objects have, such as their id, is no data.
    let objects = object.count(Kind::Object);
    let are_rare = 10 * members().map(Observed::total).sum::<u64>() < count as u64 * objects
        && members().all(|member| 2 * member.total() < objects);
    let have_digits = names().all(|name| name.contains(|letter: char| letter.is_ascii_digit()));
    names().all(is_id) || are_alike && (count >= 8 || count >= 3 && have_digits) || are_rare && count >= 32
}

/// A number, a date, an address, a hash or a UUID.
fn is_id(key: &str) -> bool {
    let is_coded = key.chars().all(|letter| letter.is_ascii_hexdigit() || "-_:./+ TZ".contains(letter));
    is_coded && (key.starts_with(|first: char| first.is_ascii_digit()) || key.len() >= 12)
}
