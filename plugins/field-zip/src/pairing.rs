//! Writes the list of pairs for one zip.

use unspool_sdk::{Buffer, KeyIndex, Kind, Path, Result, Value, bail, json};

pub struct Pairing {
    pub paths: [Path; 2],
    values_only: bool,
    pad: bool,
    /// What an item of each list is called, as a JSON string.
    names: [Buffer; 2],
    /// What stands before, between and after two items, unless their names clash.
    glue: Option<[Buffer; 3]>,
    keys: [KeyIndex; 2],
}

impl Pairing {
    pub fn new(paths: [Path; 2], values_only: bool, pad: bool) -> Self {
        let names = paths.each_ref().map(|path| Buffer::of(path.name()));
        let [first, second] = names.each_ref().map(|name| name.value().json());
        let pieces = match values_only {
            true => Some(["[", ",", "],"].map(str::to_owned)),
            false => (first != second).then(|| [format!("{{{first}:"), format!(",{second}:"), "},".to_owned()]),
        };
        let glue =
            pieces.map(|pieces| pieces.map(|piece| Buffer::of(json::from_fn(|out| out.extend(piece.as_bytes())))));
        Self { paths, values_only, pad, names, glue, keys: Default::default() }
    }

    /// Returns whether the longer list was cut.
    pub fn write(&mut self, left: Value, right: Value, out: &mut Buffer) -> Result<bool> {
        let mut end = End { pads: self.pad, has_cut: false };
        out.clear();
        out.push(b'[');
        match (&self.glue, left.kind(), right.kind()) {
            (Some([before, between, after]), Kind::Array, Kind::Array) => {
                let (mut lefts, mut rights) = (left.items(), right.items());
                while let Some((left, right)) = end.pair(lefts.next(), rights.next(), Value::null()) {
                    out.append(before);
                    out.write(left);
                    out.append(between);
                    out.write(right);
                    out.append(after);
                }
            }
            _ => self.write_entries(left, right, &mut end, out)?,
        }
        out.close(b']');
        Ok(end.has_cut)
    }

    /// The general case, in which a name can change from pair to pair.
    #[inline(never)]
    fn write_entries(&mut self, left: Value, right: Value, end: &mut End, out: &mut Buffer) -> Result<()> {
        let [left_name, right_name] = [(left, &self.names[0]), (right, &self.names[1])]
            .map(|(list, name)| (list.kind() == Kind::Array).then(|| name.value()));
        let [left_keys, right_keys] = &mut self.keys;
        let (mut lefts, mut rights) = (left_keys.elements(left), right_keys.elements(right));
        while let Some(((left_key, left), (right_key, right))) =
            end.pair(lefts.next(), rights.next(), (None, Value::null()))
        {
            match [(left_name.or(left_key), left), (right_name.or(right_key), right)] {
                _ if self.values_only => out.write(json::array([left, right])),
                [(Some(name), _), (Some(other), _)] if name.same_as(other) => {
                    bail!(
                        "both halves of a pair are named {name:?}; set `values_only: true` to pair them without names"
                    )
                }
                halves => out.write(json::object(halves.into_iter().filter_map(|(name, value)| Some((name?, value))))),
            }
            out.push(b',');
        }
        Ok(())
    }
}

/// What is done when one list ends before the other.
struct End {
    pads: bool,
    has_cut: bool,
}

impl End {
    #[inline(always)]
    fn pair<T: Copy>(&mut self, left: Option<T>, right: Option<T>, filler: T) -> Option<(T, T)> {
        match (left, right) {
            (Some(left), Some(right)) => Some((left, right)),
            (None, None) => None,
            _ => {
                self.has_cut = !self.pads;
                self.pads.then(|| (left.unwrap_or(filler), right.unwrap_or(filler)))
            }
        }
    }
}
