//! What the steps that zip, walk, flatten, decode and extract should make of a record, on serde_json's tree.

use std::io::Read;

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use serde_json::{Map, Value, json};
use unspool_sdk::{Pattern, Segment, Selector};

use super::model::{Fails, exactly, get, path, pattern, set, without};
use super::step_models::{Made, Options, deliver, merge, unroll};

/// The path of each match of `pattern`, in order.
fn matches(value: &Value, pattern: &[Selector]) -> Vec<Vec<Segment>> {
    let Some((first, rest)) = pattern.split_first() else { return vec![Vec::new()] };
    let steps = match (first, value) {
        (Selector::One(segment), _) => vec![segment.clone()],
        (Selector::EveryItem, Value::Array(items)) => (0..items.len()).map(Segment::of_index).collect(),
        (Selector::EveryMember, Value::Object(members)) => members.keys().map(|key| Segment::of_key(key)).collect(),
        _ => Vec::new(),
    };
    let below = |step: Segment| {
        let found = get(value, std::slice::from_ref(&step)).map_or(Vec::new(), |child| matches(child, rest));
        found.into_iter().map(move |inner| [vec![step.clone()], inner].concat())
    };
    steps.into_iter().flat_map(below).collect()
}

fn matched<'a>(value: &'a Value, pattern: &[Selector]) -> Vec<&'a Value> {
    matches(value, pattern).iter().map(|place| get(value, place).unwrap()).collect()
}

fn set_option(options: &Options, name: &str, record: Value, value: Value) -> Result<Value, Fails> {
    options.path(name).map_or(Ok(record.clone()), |at| set(&record, &at, &value))
}

fn concat(parts: impl Iterator<Item = Made>) -> Made {
    Ok(parts.collect::<Result<Vec<_>, _>>()?.concat())
}

pub fn unroll_with_wildcards(options: &Options, record: &Value) -> Made {
    fn level(options: &Options, record: &Value, field: &[Selector]) -> Made {
        let unrolled: Pattern = field.iter().filter(|selector| selector.segment().is_some()).cloned().collect();
        let mut last = Options(options.0.clone());
        last.0["field"] = json!(unrolled.to_string());
        let Some(at) = field.iter().position(|selector| *selector == Selector::EveryItem) else {
            return unroll(&last, record);
        };
        let array = Vec::from_iter(field[..at].iter().flat_map(Selector::segment).cloned());
        let (items, policy) = match get(record, &array) {
            None | Some(Value::Null) => (Vec::new(), options.word("on_missing", "drop")),
            Some(Value::Array(items)) if items.is_empty() => (Vec::new(), options.word("on_empty", "drop")),
            Some(Value::Array(items)) => (items.clone(), "wrap"),
            Some(other) => (vec![other.clone()], options.word("on_other", "error")),
        };
        match policy {
            "drop" => Ok(Vec::new()),
            "pass" => Ok(vec![record.clone()]),
            "keep" => {
                let is_written_inside = last.places("field", "into").1.starts_with(&array);
                last.0["on_missing"] = json!("keep");
                let kept = set(record, &array, &if is_written_inside { json!({}) } else { Value::Null })?;
                // With nothing between two wildcards, the placeholder is itself the last array.
                let is_last = unrolled.selectors() == exactly(&array);
                unroll(&last, &if is_last { set(record, &array, &Value::Null)? } else { kept })
            }
            "wrap" => {
                let rest = [&field[..at], &field[at + 1..]].concat();
                concat(items.iter().map(|item| level(options, &set(record, &array, item)?, &rest)))
            }
            _ => Err(Fails),
        }
    }
    let field = pattern(options.word("field", ""));
    level(options, record, field.strip_suffix(&[Selector::EveryItem]).unwrap_or(&field))
}

pub fn zip_unroll(options: &Options, record: &Value) -> Made {
    let mut lists: Vec<(Vec<Segment>, Vec<Value>)> = Vec::new();
    for field in options.paths("fields").unwrap() {
        let Some(place) = field.iter().map(|selector| selector.segment().cloned()).collect::<Option<Vec<_>>>() else {
            let items = |place: Vec<Segment>| Some((place.clone(), get(record, &place)?.as_array()?.clone()));
            lists.extend(matches(record, &field).into_iter().filter_map(items));
            continue;
        };
        let items = match (get(record, &place), options.0["separator"].as_str()) {
            (None | Some(Value::Null), _) => Vec::new(),
            (Some(Value::Array(items)), _) => items.clone(),
            (Some(Value::String(text)), Some(separator)) => text.split(separator).map(Value::from).collect(),
            _ => return Err(Fails),
        };
        lists.push((place, items));
    }
    let present = || lists.iter().map(|(place, _)| place).filter(|place| get(record, place).is_some());
    if present().any(|outer| present().any(|inner| inner != outer && inner.starts_with(outer))) {
        return Err(Fails);
    }
    let lengths = || lists.iter().map(|(_, items)| items.len());
    let count = match options.word("on_unequal", "error") {
        "error" if lengths().min() != lengths().max() => return Err(Fails),
        "pad" => lengths().max(),
        _ => lengths().min(),
    };
    let one = |index: usize| {
        let put = |made: Value, (place, items): &(Vec<_>, Vec<_>)| {
            set(&made, place, items.get(index).unwrap_or(&Value::Null))
        };
        set_option(options, "index_field", lists.iter().try_fold(record.clone(), put)?, json!(index))
    };
    (0..count.unwrap_or(0)).map(one).collect()
}

pub fn tree_unroll(options: &Options, record: &Value) -> Made {
    fn visit(options: &Options, node: &Value, key: Option<&String>, above: &[Value]) -> Made {
        if above.len() as u64 > options.0["max_depth"].as_u64().unwrap_or(256) {
            return Err(Fails);
        }
        let own_name = options.path("name").and_then(|name| get(node, &name).cloned());
        let names = [above, &[key.map(|key| json!(key)).or(own_name).unwrap_or(Value::Null)]].concat();
        let field = options.path("children").unwrap();
        let children: Vec<_> = match get(node, &field) {
            None | Some(Value::Null) => Vec::new(),
            Some(Value::String(text)) if text.is_empty() => Vec::new(),
            Some(Value::Array(items)) => items.iter().map(|item| (None, item)).collect(),
            Some(Value::Object(members)) => members.iter().map(|(key, child)| (Some(key), child)).collect(),
            _ => return Err(Fails),
        };
        let own = without(node, &field);
        let own = set_option(options, "depth_field", own, json!(above.len()))?;
        let own = set_option(options, "path_field", own, json!(names))?;
        Ok([vec![own], concat(children.into_iter().map(|(key, child)| visit(options, child, key, &names)))?].concat())
    }
    visit(options, record, None, &[])
}

pub fn to_object(options: &Options, record: &Value) -> Made {
    let items = match get(record, &options.path("field").unwrap()) {
        None | Some(Value::Null) => return Ok(vec![record.clone()]),
        Some(other) => other.as_array().ok_or(Fails)?,
    };
    let (names, values): (Vec<_>, Vec<_>) = match options.0["names"].as_str() {
        Some(names) if names.contains('*') => (matched(record, &pattern(names)), items.iter().collect()),
        Some(names) => {
            let names = get(record, &path(names)).and_then(Value::as_array).ok_or(Fails)?;
            (names.iter().collect(), items.iter().collect())
        }
        None => {
            let first =
                |item, name| *matched(item, &pattern(options.word(name, name))).first().unwrap_or(&&Value::Null);
            items.iter().map(|item| (first(item, "key"), first(item, "value"))).unzip()
        }
    };
    if names.len() != values.len() {
        return Err(Fails);
    }
    let mut object = Map::new();
    for (name, value) in names.into_iter().zip(values) {
        let name = match name {
            Value::String(text) => text.clone(),
            Value::Number(_) | Value::Bool(_) => name.to_string(),
            _ => return Err(Fails),
        };
        match (options.word("on_duplicate", "error"), object.contains_key(&name)) {
            ("list", _) => object.entry(name).or_insert(json!([])).as_array_mut().unwrap().push(value.clone()),
            ("error", true) => return Err(Fails),
            ("first", true) => {}
            _ => drop(object.insert(name, value.clone())),
        }
    }
    deliver(options, record, &object.into())
}

pub fn flatten(options: &Options, record: &Value) -> Made {
    type Members = Vec<(String, Value)>;
    fn children(options: &Options, value: &Value) -> Option<Members> {
        match value {
            Value::Object(members) => Some(members.clone().into_iter().collect()),
            Value::Array(items) if options.0["arrays"] == "index" => {
                Some(items.iter().enumerate().map(|(index, item)| (index.to_string(), item.clone())).collect())
            }
            _ => None,
        }
    }
    fn leaves(options: &Options, prefix: &str, members: Members, levels: u64) -> Members {
        let open = |(key, value): (String, Value)| match children(options, &value) {
            Some(inner) if levels > 0 && !inner.is_empty() => {
                leaves(options, &format!("{prefix}{key}{}", options.word("separator", ".")), inner, levels - 1)
            }
            _ => vec![(format!("{prefix}{key}"), value)],
        };
        members.into_iter().flat_map(open).collect()
    }
    let (field, levels) = (path(options.word("field", ".")), options.0["depth"].as_u64().unwrap_or(u64::MAX));
    let members = match get(record, &field) {
        None | Some(Value::Null) => Vec::new(),
        Some(value) => children(options, value).ok_or(Fails)?,
    };
    if members.is_empty() {
        return Ok(vec![record.clone()]);
    }
    let (place, flat) = match field.split_last().map(|(last, outer)| (last.key(), outer, get(record, outer))) {
        Some((Some(own), outer, Some(Value::Object(siblings)))) => {
            let prefix = format!("{own}{}", options.word("separator", "."));
            let lifted = leaves(options, options.word("prefix", &prefix), members, levels - 1);
            let expand = |(key, value): (String, Value)| if key == own { lifted.clone() } else { vec![(key, value)] };
            (outer, siblings.clone().into_iter().flat_map(expand).collect())
        }
        _ => (&field[..], leaves(options, options.word("prefix", ""), members, levels)),
    };
    let object = Map::from_iter(flat.clone());
    if object.len() < flat.len() { Err(Fails) } else { Ok(vec![set(record, place, &object.into())?]) }
}

/// The string in `field`, or `None` if the record is to pass.
fn text<'a>(options: &Options, record: &'a Value) -> Result<Option<&'a str>, Fails> {
    let found = get(record, &options.path("field").unwrap()).filter(|value| !value.is_null());
    found.map(|value| value.as_str().ok_or(Fails)).transpose()
}

fn decoded(bytes: Vec<u8>, encoding: &Value) -> Option<Vec<u8>> {
    let mut out = Vec::new();
    match encoding.as_str()? {
        "base64" => {
            let text = String::from_utf8(bytes).ok()?.replace(['\r', '\n'], "").replace('-', "+").replace('_', "/");
            let padding =
                if text.contains('=') { DecodePaddingMode::RequireCanonical } else { DecodePaddingMode::RequireNone };
            let config =
                GeneralPurposeConfig::new().with_decode_padding_mode(padding).with_decode_allow_trailing_bits(true);
            out = GeneralPurpose::new(&base64::alphabet::STANDARD, config).decode(text).ok()?;
        }
        "hex" => out = hex::decode(bytes.strip_prefix(b"0x").unwrap_or(&bytes)).ok()?,
        "url" => {
            let escape = regex::bytes::Regex::new("%([0-9a-fA-F]{2})").unwrap();
            out = escape.replace_all(&bytes, |found: &regex::bytes::Captures| hex::decode(&found[1]).unwrap()).into();
        }
        "gzip" => drop(flate2::read::MultiGzDecoder::new(&bytes[..]).read_to_end(&mut out).ok()?),
        _ => {
            let mut decoder = flate2::Decompress::new(true);
            out.reserve(1 << 20);
            let status = decoder.decompress_vec(&bytes, &mut out, flate2::FlushDecompress::Finish).ok()?;
            (status == flate2::Status::StreamEnd && decoder.total_in() == bytes.len() as u64).then_some(())?;
        }
    }
    Some(out)
}

pub fn decode(options: &Options, record: &Value) -> Made {
    let Some(text) = text(options, record)? else { return Ok(vec![record.clone()]) };
    let bytes = options.0["from"].as_array().unwrap().iter().try_fold(text.into(), decoded).ok_or(Fails)?;
    deliver(options, record, &json!(String::from_utf8(bytes).map_err(|_| Fails)?))
}

pub fn extract(options: &Options, records: &[Value]) -> Vec<Made> {
    let regex = regex::Regex::new(options.word("regex", "")).unwrap();
    let one = |record: &Value| {
        let Some(text) = text(options, record)? else { return Ok(vec![record.clone()]) };
        match (regex.captures(text), options.word("on_mismatch", "error")) {
            (Some(found), _) => {
                let group = |name: &str| (name.to_owned(), json!(found.name(name).map(|group| group.as_str())));
                let groups = Value::Object(regex.capture_names().flatten().map(group).collect());
                Ok(vec![merge(record, &groups, options.word("prefix", ""), options.word("on_conflict", "error"))?])
            }
            (None, "pass") => Ok(vec![record.clone()]),
            (None, "drop") => Ok(Vec::new()),
            (None, _) => Err(Fails),
        }
    };
    records.iter().map(one).collect()
}
