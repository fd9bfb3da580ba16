use unspool_sdk::{Json, KeyIndex, Kind, Value, json};

/// `value` with only the last of any duplicate keys, at every depth.
pub fn without_duplicate_keys(value: Value) -> impl Json {
    json::from_fn(move |out| write(value, out))
}

fn write(value: Value, out: &mut unspool_sdk::Buffer) {
    match value.kind() {
        Kind::Array => out.write(json::array(value.items().map(without_duplicate_keys))),
        Kind::Object => {
            let mut keys = KeyIndex::default();
            out.write(json::object(keys.elements(value).map(|(key, member)| (key, without_duplicate_keys(member)))));
        }
        _ => out.write(value),
    }
}
