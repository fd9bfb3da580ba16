//! What each built-in should make of a record, on serde_json's tree.

use serde_json::{Map, Value, json};
use unspool_sdk::{Segment, Selector};

use super::model::{Fails, change_each, exactly, get, path, pattern, selected, set, without};

pub type Made = Result<Vec<Value>, Fails>;

/// A step's options, as the model reads them.
pub struct Options(pub Value);

impl Options {
    pub fn path(&self, name: &str) -> Option<Vec<Segment>> {
        self.0[name].as_str().map(path)
    }

    pub fn paths(&self, name: &str) -> Option<Vec<Vec<Selector>>> {
        Some(self.0[name].as_array()?.iter().map(|written| pattern(written.as_str().unwrap())).collect())
    }

    fn is(&self, name: &str) -> bool {
        self.0[name] == true
    }

    pub fn word<'a>(&'a self, name: &str, default: &'a str) -> &'a str {
        self.0[name].as_str().unwrap_or(default)
    }

    /// `field` and `into`, under the step's names for them.
    pub fn places(&self, field: &str, into: &str) -> (Vec<Segment>, Vec<Segment>) {
        let field = self.path(field).unwrap();
        (field.clone(), self.path(into).unwrap_or(field))
    }

    fn kept(&self, default: bool) -> Vec<Vec<Selector>> {
        let is_all = self.0["keep_parent_fields"].as_bool().unwrap_or(default);
        self.paths("keep_parent_fields").unwrap_or(if is_all { vec![Vec::new()] } else { Vec::new() })
    }
}

/// The kept fields of `record`, with `piece` put `into` them.
fn place(
    record: &Value,
    kept: &[Vec<Selector>],
    field: &[Segment],
    into: &[Segment],
    removes: bool,
    piece: &Value,
) -> Result<Value, Fails> {
    let is_from_scratch = kept.is_empty() && field.iter().all(|segment| segment.index().is_none());
    if field == into && get(record, field).is_some() && !is_from_scratch {
        return Ok(selected(&set(record, field, piece)?, &[kept, &[exactly(field)]].concat(), &[], false));
    }
    set(
        &selected(record, kept, &Vec::from_iter((removes && field != into).then(|| exactly(field))), false),
        into,
        piece,
    )
}

fn all() -> [Vec<Selector>; 1] {
    [Vec::new()]
}

pub fn merge(parent: &Value, item: &Value, prefix: &str, conflict: &str) -> Result<Value, Fails> {
    let (Value::Object(original), Value::Object(members)) = (parent, item) else {
        return if *parent == json!({}) { Ok(item.clone()) } else { Err(Fails) };
    };
    let mut merged = original.clone();
    for (key, value) in members {
        match (original.contains_key(&format!("{prefix}{key}")), conflict) {
            (true, "error") => return Err(Fails),
            (true, "parent") => {}
            _ => drop(merged.insert(format!("{prefix}{key}"), value.clone())),
        }
    }
    Ok(merged.into())
}

pub fn unroll(options: &Options, record: &Value) -> Made {
    let ((field, into), kept) = (options.places("field", "into"), options.kept(false));
    let (items, policy) = match get(record, &field) {
        None | Some(Value::Null) => (&[][..], options.word("on_missing", "drop")),
        Some(Value::Array(items)) => {
            (&items[..], if items.is_empty() { options.word("on_empty", "drop") } else { "wrap" })
        }
        Some(other) => (std::slice::from_ref(other), options.word("on_other", "error")),
    };
    let one = |item: Option<&Value>, index: Value| {
        let made = if into.is_empty() {
            let parent = selected(record, &kept, &[exactly(&field)], false);
            merge(
                &parent,
                item.unwrap_or(&json!({})),
                options.word("prefix", ""),
                options.word("on_conflict", "error"),
            )?
        } else {
            place(record, &kept, &field, &into, true, item.unwrap_or(&Value::Null))?
        };
        options.path("index_field").map_or(Ok(made.clone()), |at| set(&made, &at, &index))
    };
    match policy {
        "drop" => Ok(Vec::new()),
        "pass" => Ok(vec![record.clone()]),
        "keep" => Ok(vec![one(None, Value::Null)?]),
        "wrap" => items.iter().enumerate().map(|(index, item)| one(Some(item), json!(index))).collect(),
        _ => Err(Fails),
    }
}

pub fn split_record(options: &Options, record: &Value) -> Made {
    let (key, into) = options.places("key", "destination_key");
    match get(record, &key) {
        Some(Value::Array(items)) if !items.is_empty() => items
            .iter()
            .map(|item| place(record, &all(), &key, &into, !options.is("keep_original_array"), item))
            .collect(),
        Some(Value::Array(_)) if options.is("ignore_if_empty") => Ok(vec![record.clone()]),
        Some(other) if !other.is_array() && options.is("ignore_if_missing") => Ok(vec![record.clone()]),
        _ => Ok(vec![without(record, &key)]),
    }
}

pub fn pivoter(options: &Options, record: &Value) -> Made {
    let (field, into) = options.places("field", "into");
    let entries: Vec<_> = match (get(record, &field), options.word("on_missing", "error")) {
        (None, "pass") => return Ok(vec![record.clone()]),
        (None, "drop") => Vec::new(),
        (Some(Value::Array(items)), _) => items.iter().map(|item| (options.0["field"].clone(), item)).collect(),
        (Some(Value::Object(members)), _) => members.iter().map(|(key, value)| (json!(key), value)).collect(),
        _ => return Err(Fails),
    };
    let one = |(name, item): (Value, &Value)| {
        if options.0["copy_all_fields"] == false {
            return Ok(item.clone());
        }
        let made = place(record, &all(), &field, &into, options.is("remove_field"), item)?;
        options.path("name_field").map_or(Ok(made.clone()), |at| set(&made, &at, &name))
    };
    entries.into_iter().map(one).collect()
}

pub fn field_zip(options: &Options, record: &Value) -> Made {
    let side = |name: &str| {
        let written: unspool_sdk::Path = options.word(name, "").parse().unwrap();
        match get(record, written.segments())? {
            Value::Array(items) => Some((
                items.iter().map(|item| (written.name().to_owned(), item)).collect(),
                Some(written.name().to_owned()),
            )),
            Value::Object(members) => {
                Some((members.iter().map(|(key, value)| (key.clone(), value)).collect::<Vec<_>>(), None))
            }
            _ => None,
        }
    };
    let (Some(first), Some(second)) = (side("first"), side("second")) else {
        return if options.word("on_missing", "error") == "pass" { Ok(vec![record.clone()]) } else { Err(Fails) };
    };
    let count = if options.is("pad") { first.0.len().max(second.0.len()) } else { first.0.len().min(second.0.len()) };
    let pair = |at: usize| {
        let halves = [&first, &second].map(|(entries, list_name)| match entries.get(at) {
            Some((name, value)) => (Some(name.clone()), (*value).clone()),
            None => (list_name.clone(), Value::Null),
        });
        match options.is("values_only") {
            true => Ok(halves.into_iter().map(|(_, value)| value).collect()),
            false if halves[0].0 == halves[1].0 => Err(Fails),
            false => Ok(Value::Object(halves.into_iter().filter_map(|(name, value)| Some((name?, value))).collect())),
        }
    };
    Ok(vec![set(record, &path(options.word("into", "zipped")), &(0..count).map(pair).collect::<Result<_, _>>()?)?])
}

pub fn path_unroll(options: &Options, record: &Value) -> Made {
    let ((field, into), separator) = (options.places("field", "into"), options.word("separator", "/"));
    let text = |at: &[Segment]| {
        get(record, at).filter(|value| !value.is_null()).map_or(Ok(""), |value| value.as_str().ok_or(Fails))
    };
    let parts: Vec<_> = text(&field)?.split(separator).collect();
    let mut prefixes: Vec<_> =
        (0..parts.len()).filter(|&at| !parts[at].is_empty()).map(|at| parts[..=at].join(separator)).collect();
    let Some(whole) = prefixes.last().cloned() else { return Ok(vec![record.clone()]) };
    let last_segment = *parts.iter().rfind(|part| !part.is_empty()).unwrap();
    let name = options.path("file_field").map_or(Ok(last_segment), |at| text(&at))?;
    let ends_in_name = (0..parts.len()).any(|at| {
        !parts[at].is_empty()
            && parts[at..]
                .join(separator)
                .strip_prefix(name)
                .is_some_and(|rest| rest.split(separator).all(str::is_empty) && whole.ends_with(name))
    });
    prefixes.extend((!name.is_empty() && !ends_in_name).then(|| format!("{whole}{separator}{name}")));
    let mut made = prefixes
        .iter()
        .map(|prefix| place(record, &options.kept(true), &field, &into, false, &json!(prefix)))
        .collect::<Made>()?;
    if let (Some(at), Some(last)) =
        (options.path("file_into").or(options.path("file_field")).filter(|_| !name.is_empty()), made.last_mut())
    {
        *last = set(last, &at, &json!(name))?;
    }
    Ok(made)
}

pub fn split_value(options: &Options, record: &Value) -> Made {
    let (field, into) = options.places("field", "into");
    let pieces = match get(record, &field) {
        None | Some(Value::Null) => Vec::new(),
        Some(Value::Array(items)) => items.clone(),
        Some(Value::String(text)) => {
            let separators: Vec<_> = options.word("regex", ",").trim_matches(['[', ']']).chars().collect();
            text.split(&separators[..])
                .filter(|piece| options.is("keep_empty") || !piece.is_empty())
                .map(Value::from)
                .collect()
        }
        _ => return Err(Fails),
    };
    if pieces.is_empty() {
        Ok(vec![record.clone()])
    } else {
        pieces.iter().map(|piece| set(record, &into, piece)).collect()
    }
}

pub fn json_unroll(options: &Options, record: &Value) -> Made {
    let (field, into) = options.places("field", "into");
    let (at, new_at) = (path(options.word("path", ".")), path(options.word("new_path", options.word("path", "."))));
    let has_content = |value: &&Value| ![json!(null), json!(""), json!([]), json!({})].contains(value);
    let Some(found) = get(record, &field).filter(has_content) else { return Ok(vec![record.clone()]) };
    let document = found.as_str().map_or(Ok(found.clone()), |text| serde_json::from_str(text).map_err(|_| Fails))?;
    let Some(array) = get(&document, &at).filter(has_content) else { return Ok(vec![record.clone()]) };
    let one = |item| {
        let made = place(&document, &all(), &at, &new_at, true, item)?;
        set(record, &into, &if found.is_string() { json!(made.to_string()) } else { made })
    };
    array.as_array().ok_or(Fails)?.iter().map(one).collect()
}

pub fn unnest(options: &Options, record: &Value) -> Made {
    fn level(options: &Options, record: &Value, value: &Value, levels_left: u64) -> Made {
        let placed = set(record, &options.path("unnest_key").unwrap(), value)?;
        let prefix = options.word("prefix", "");
        match (value, &options.0["expand_fields"]) {
            _ if levels_left == 0 => Ok(vec![placed]),
            (Value::Array(items), _) => Ok(items
                .iter()
                .map(|item| level(options, record, item, levels_left - 1))
                .collect::<Result<Vec<_>, _>>()?
                .concat()),
            (Value::Object(_), Value::String(_)) => {
                Ok(vec![merge(&placed, value, prefix, options.word("on_conflict", "error"))?])
            }
            (Value::Object(_), Value::Array(names)) => {
                let fields: Map<_, _> =
                    names.iter().flat_map(Value::as_str).map(|name| (name.to_owned(), value[name].clone())).collect();
                Ok(vec![merge(&placed, &fields.into(), prefix, options.word("on_conflict", "item"))?])
            }
            _ => Ok(vec![placed]),
        }
    }
    match get(record, &options.path("unnest_key").unwrap()).ok_or(Fails)? {
        empty if *empty == json!([]) && options.is("keep_empty") => level(options, record, &Value::Null, 0),
        value @ (Value::Array(_) | Value::Object(_)) => level(
            options,
            record,
            value,
            if options.is("recursive") { options.0["depth"].as_u64().unwrap_or(u64::MAX) } else { 1 },
        ),
        _ => Err(Fails),
    }
}

pub fn parse_json(options: &Options, record: &Value) -> Made {
    let Some(Value::String(text)) = get(record, &options.path("field").unwrap()) else {
        return Ok(vec![record.clone()]);
    };
    deliver(options, record, &serde_json::from_str(text).map_err(|_| Fails)?)
}

/// `record` with what a step made of its `field` put `into` it.
pub fn deliver(options: &Options, record: &Value, value: &Value) -> Made {
    let (field, into) = options.places("field", "into");
    Ok(vec![if into.is_empty() {
        merge(&without(record, &field), value, options.word("prefix", ""), options.word("on_conflict", "error"))
    } else {
        set(record, &into, value)
    }?])
}

pub fn fields(options: &Options, record: &Value) -> Made {
    let kept = selected(record, &options.paths("keep").unwrap_or(all().to_vec()), &[], true);
    let mut record = selected(&kept, &all(), &options.paths("remove").unwrap_or_default(), true);
    for (old, new) in options.0["rename"].as_object().into_iter().flatten() {
        let (old, new) = (pattern(old), pattern(new.as_str().unwrap()));
        let shared = old.iter().rposition(|selector| selector.segment().is_none()).map_or(0, |last| last + 1);
        let [from, to] =
            [&old, &new].map(|whole| Vec::from_iter(whole[shared..].iter().flat_map(Selector::segment).cloned()));
        change_each(&mut record, &old[..shared], &|parent| {
            let (Some(value), rest) = (get(parent, &from), without(parent, &from)) else { return Ok(parent.clone()) };
            if get(&rest, &to).is_some() { Err(Fails) } else { set(&rest, &to, value) }
        })?;
    }
    Ok(vec![record])
}

pub fn join_records(options: &Options, records: &[Value]) -> Vec<Value> {
    let (key, most) = (options.path("key").unwrap(), options.0["max_items"].as_u64().unwrap_or(1000) as usize);
    let rest = |record: &Value| get(record, &key).map(|_| set(record, &key, &Value::Null).unwrap());
    let groups = records.chunk_by(|a, b| rest(a).is_some() && rest(a) == rest(b)).flat_map(|run| run.chunks(most));
    let joined = |group: &[Value]| {
        set(&group[0], &key, &group.iter().filter_map(|record| get(record, &key).cloned()).collect()).unwrap()
    };
    groups.map(|group| if rest(&group[0]).is_some() { joined(group) } else { group[0].clone() }).collect()
}
