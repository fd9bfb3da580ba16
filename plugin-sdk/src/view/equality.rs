use super::{KeyIndex, Kind, Member, Value};

/// Past this depth only identical text is equal, which keeps a comparison linear.
const DEPTH: u32 = 32;

impl Value<'_> {
    /// Whether both say the same, whatever their key order and escapes. Numbers must be spelt alike.
    pub fn same_as(self, other: Value) -> bool {
        same(self, other, DEPTH)
    }
}

fn same(left: Value, right: Value, depth: u32) -> bool {
    if left.bytes() == right.bytes() {
        return true;
    }
    match (left.kind(), right.kind(), depth.checked_sub(1)) {
        (Kind::String, Kind::String, _) => {
            left.text().zip(right.text()).is_some_and(|(left, right)| left.exact_bytes() == right.exact_bytes())
        }
        (Kind::Array, Kind::Array, Some(depth)) => {
            let mut others = right.items();
            left.items().all(|item| others.next().is_some_and(|other| same(item, other, depth)))
                && others.next().is_none()
        }
        (Kind::Object, Kind::Object, Some(depth)) => {
            let (mut ours, mut theirs) = (KeyIndex::default(), KeyIndex::default());
            ours.build(left);
            theirs.build(right);
            let agrees = |member: Member| {
                let name = member.name_bytes();
                let pair = ours.find(left, &name).zip(theirs.find(right, &name));
                // Of duplicate keys, only the last is compared.
                pair.is_some_and(|(last, other)| {
                    last.0.onward().len() != member.0.onward().len() || same(last.value(), other.value(), depth)
                })
            };
            left.members().all(agrees) && right.members().all(|member| ours.find(left, &member.name_bytes()).is_some())
        }
        _ => false,
    }
}
