//! A large record in few characters, with as much of its structure as fits.

use unspool_engine::counted;
use unspool_sdk::{Kind, Value};

/// How much is shown of each string, array and object, and how deep.
#[derive(Clone, Copy)]
struct Detail {
    characters: usize,
    items: usize,
    members: usize,
    depth: usize,
}

/// It is JSON but for the notes, each of which starts with `…`.
pub fn shortened(record: Value, width: usize) -> String {
    let shallower = (1..=8).rev().map(|depth| Detail { characters: 16, items: 1, members: 16, depth });
    let fuller =
        [(80, 3), (40, 2), (24, 1)].map(|(characters, items)| Detail { characters, items, members: 32, depth: 16 });
    let mut text = String::new();
    for detail in fuller.into_iter().chain(shallower) {
        text.clear();
        if write(record, detail, if detail.depth == 1 { usize::MAX } else { width }, &mut text).is_some() {
            break;
        }
    }
    text
}

/// Gives up once `text` is longer than `width`.
fn write(value: Value, detail: Detail, width: usize, text: &mut String) -> Option<()> {
    let json = value.json();
    let (most, noun) = match value.kind() {
        Kind::Array => (detail.items, "item"),
        Kind::Object => (detail.members, "key"),
        _ => {
            write_scalar(json, detail.characters, text);
            return (text.len() <= width).then_some(());
        }
    };
    let members = value.members().map(|member| (Some(member.split().0), member.value()));
    let (mut parts, mut shown) = (value.items().map(|item| (None, item)).chain(members), 0);
    text.push_str(&json[..1]);
    // A short array of scalars, such as a point, says more whole than its note would.
    let most = if json.len() <= 32 {
        usize::MAX
    } else if detail.depth == 0 {
        0
    } else {
        most
    };
    for (key, part) in parts.by_ref().take(most) {
        text.push_str(if shown > 0 { "," } else { "" });
        if let Some(key) = key {
            write_scalar(key.json(), 64, text);
            text.push(':');
        }
        write(part, Detail { depth: detail.depth.saturating_sub(1), ..detail }, width, text)?;
        shown += 1;
    }
    match parts.count() {
        0 => {}
        count if shown == 0 => *text += &format!("…{}", counted(count as u64, noun)),
        count => *text += &format!(",…{count} more"),
    }
    text.push_str(&json[json.len() - 1..]);
    (text.len() <= width).then_some(())
}

fn write_scalar(json: &str, characters: usize, text: &mut String) {
    match json.char_indices().nth(characters).filter(|_| json.chars().nth(characters + 8).is_some()) {
        None => text.push_str(json),
        Some((end, _)) => {
            // Not inside an escape.
            let end = json[..end]
                .rfind('\\')
                .filter(|&at| end - at < 6)
                .map_or(end, |at| json[..at].trim_end_matches('\\').len());
            *text += &format!("{}…{}", &json[..end], if json.starts_with('"') { "\"" } else { "" });
        }
    }
}
