//! The fields as people read them: a line for each key.

use serde::Serialize;

use super::fields::FieldSummary;
use super::offers::Offer;

/// One field, in words.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct TreeLine {
    /// How many lines it stands under.
    pub indent: usize,
    /// As in [`FieldSummary`].
    pub path: String,
    /// The last part of the path.
    pub name: String,
    /// Such as `array[1..2] of object`.
    pub kinds: String,
    /// A percentage, for a key.
    pub presence: String,
    /// What it seems to hold.
    pub holds: Option<String>,
    /// A value as JSON, cut if it is long.
    pub example: Option<String>,
    /// What can be done with it, the likeliest first.
    #[serde(skip)]
    pub offers: Vec<Offer>,
}

/// An array and its items share a line, and so the keys of the items stand directly under it.
pub fn tree(fields: &[FieldSummary]) -> Vec<TreeLine> {
    let (mut lines, mut indents) = (Vec::<TreeLine>::new(), Vec::new());
    for (at, field) in fields.iter().enumerate() {
        indents.truncate(field.depth);
        let indent = indents.last().copied().unwrap_or(0);
        let follows_its_array = field.name == "[*]"
            && fields[at - 1].depth + 1 == field.depth
            && fields[at - 1].kinds.iter().all(|(kind, _)| matches!(*kind, "array" | "null"));
        match lines.last_mut() {
            Some(array) if follows_its_array => {
                array.kinds += &format!(" of {}", kinds(field));
                array.offers.splice(..0, field.offers.iter().take(usize::from(field.holds.is_some())).cloned());
                array.holds = array.holds.take().or(field.holds.clone());
                array.example.clone_from(&field.example);
            }
            _ if field.depth == 0 && matches!(field.kinds[..], [("object", _)]) && field.holds.is_none() => {}
            _ => {
                let presence = field.presence.map(percentage).unwrap_or_default();
                lines.push(TreeLine {
                    indent,
                    path: field.path.clone(),
                    name: field.name.clone(),
                    offers: field.offers.clone(),
                    kinds: kinds(field),
                    presence,
                    holds: field.holds.clone(),
                    example: field.example.clone(),
                });
                indents.push(indent + 1);
                continue;
            }
        }
        indents.push(indent);
    }
    lines
}

fn kinds(field: &FieldSummary) -> String {
    let name = |&(kind, _): &(&str, u64)| match field.lengths.filter(|_| kind == "array") {
        Some([min, max]) if min == max => format!("array[{max}]"),
        Some([min, max]) => format!("array[{min}..{max}]"),
        None => kind.to_owned(),
    };
    Vec::from_iter(field.kinds.iter().map(name)).join("|")
}

/// Never rounded to all or to none.
fn percentage(share: f64) -> String {
    if share < 0.01 { "<1%".to_owned() } else { format!("{}%", (share * 100.0).floor()) }
}
