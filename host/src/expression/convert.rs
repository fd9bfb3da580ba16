//! Between JSON and CEL's values.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use base64::prelude::*;
use cel::common::types::{CelBool, CelDouble, CelInt, CelList, CelMap, CelMapKey, CelNull, CelString, CelUInt};
use cel::common::value::Val;
use cel::objects::Opaque;
use unspool_sdk::{Buffer, Kind, Value};

/// Decoding recurses, and scans again at each level.
const MAX_DEPTH: u32 = 100;

/// A whole number beyond 64 bits. A double would make different ones equal, so it keeps its digits:
/// it can be compared for equality and passed on, and anything else is a type error.
#[derive(Debug, PartialEq, Eq)]
struct BigInteger(String);

impl Opaque for BigInteger {
    fn runtime_type_name(&self) -> &str {
        "integer beyond 64 bits"
    }
}

pub fn decode(value: Value<'_>, depth: u32) -> Result<Box<dyn Val + '_>, String> {
    if depth > MAX_DEPTH {
        return Err(format!("a field that it uses is nested over {MAX_DEPTH} deep"));
    }
    Ok(match value.kind() {
        Kind::Null => Box::new(CelNull),
        Kind::Bool => Box::new(CelBool::from(value.bytes() == b"true")),
        Kind::String => Box::new(CelString::from(value.text().map(|text| text.into_str()).unwrap_or_default())),
        Kind::Number => number(value.json())?,
        Kind::Array => {
            Box::new(CelList::from(value.items().map(|item| decode(item, depth + 1)).collect::<Result<Vec<_>, _>>()?))
        }
        Kind::Object => {
            let mut members = HashMap::new();
            for member in value.members() {
                members.insert(CelMapKey::String(member.name().into()), decode(member.value(), depth + 1)?);
            }
            Box::new(CelMap::from(members))
        }
    })
}

fn number(text: &str) -> Result<Box<dyn Val>, String> {
    if let Ok(signed) = text.parse::<i64>() {
        Ok(Box::new(CelInt::from(signed)))
    } else if let Ok(unsigned) = text.parse::<u64>() {
        Ok(Box::new(CelUInt::from(unsigned)))
    } else if !text.contains(['.', 'e', 'E']) {
        cel::Value::Opaque(Arc::new(BigInteger(text.to_owned())))
            .try_into()
            .map_err(|error: cel::ExecutionError| error.to_string())
    } else {
        Ok(Box::new(CelDouble::from(text.parse::<f64>().map_err(|error| error.to_string())?)))
    }
}

pub fn encode(value: &cel::Value, out: &mut Buffer) -> Result<(), String> {
    use cel::Value::*;
    match value {
        Null => out.write(Value::null()),
        Bool(truth) => out.write(*truth),
        Int(number) => out.write(*number),
        UInt(number) => out.write(*number),
        Float(number) if number.is_finite() => out.write(*number),
        Float(number) => return Err(format!("the result is {number}, which JSON cannot hold")),
        String(text) => out.write(text.as_str()),
        Bytes(bytes) => out.write(&BASE64_STANDARD.encode(bytes.as_slice())),
        Timestamp(moment) => out.write(&moment.to_rfc3339()),
        Duration(span) => out.write(&format!("{}s", span.as_seconds_f64())),
        Opaque(big) if let Some(BigInteger(digits)) = big.downcast_ref() => out.extend(digits.as_bytes()),
        List(items) => {
            out.push(b'[');
            for item in items.iter() {
                encode(item, out)?;
                out.push(b',');
            }
            out.close(b']');
        }
        Map(map) => {
            // CEL's maps have no order, and the output must not vary from run to run.
            let members: BTreeMap<_, _> = map.map.iter().map(|(key, value)| (key.to_string(), value)).collect();
            if members.len() < map.map.len() {
                return Err("two keys of the result are the same as strings".to_owned());
            }
            out.push(b'{');
            for (key, value) in members {
                out.write(&key);
                out.push(b':');
                encode(value, out)?;
                out.push(b',');
            }
            out.close(b'}');
        }
        other => return Err(format!("the result is a {}, which JSON cannot hold", other.type_of())),
    }
    Ok(())
}
