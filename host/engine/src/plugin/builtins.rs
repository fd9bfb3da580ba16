//! The built-in components. `plugins/rebuild` makes them from `plugins/`; they are committed, so that
//! building the host needs no wasm target.

macro_rules! embedded {
    ($($name:literal),+) => {
        &[$(($name, include_bytes!(concat!("../../builtins/", $name, ".wasm")))),+]
    };
}

pub static BUILTINS: &[(&str, &[u8])] = embedded![
    "unroll",
    "split-record",
    "join-records",
    "field-zip",
    "pivoter",
    "path-unroll",
    "split-value",
    "json-unroll",
    "unnest",
    "parse-json",
    "fields",
    "zip-unroll",
    "tree-unroll",
    "to-object",
    "flatten",
    "decode",
    "extract"
];
