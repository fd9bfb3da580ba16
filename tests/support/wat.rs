//! Components written in WebAssembly text, to do what no SDK would.

use wit_component::{ComponentEncoder, StringEncoding, embed_component_metadata};
use wit_parser::Resolve;

/// Each field is spliced into the function or place of that name; left empty, the guest behaves.
#[derive(Default)]
pub struct Guest<'a> {
    pub version: Option<&'a str>,
    pub imports: &'a str,
    pub declarations: &'a str,
    pub start: &'a str,
    pub describe: &'a str,
    pub configure: &'a str,
    pub process: &'a str,
}

/// Just enough of WASI for a guest to sleep.
const WASI: &str = "
    package wasi:io@0.2.0 { interface poll { resource pollable { block: func(); } } }
    package wasi:clocks@0.2.0 {
        interface monotonic-clock {
            use wasi:io/poll@0.2.0.{pollable};
            subscribe-duration: func(when: u64) -> pollable;
            subscribe-instant: func(when: u64) -> pollable;
        }
    }";

impl Guest<'_> {
    pub fn module(&self) -> Vec<u8> {
        let Self { imports, declarations, start, describe, configure, process, .. } = self;
        let version = self.version.unwrap_or("1.0.0");
        let (host, processor) =
            (format!("unspool:plugin/host@{version}"), format!("unspool:plugin/processor@{version}"));
        // Zeroed memory at 0 is "configured, not stateful"; at 64 is a description whose schema is `{}`.
        let text = format!(
            r#"(module
                (import "{host}" "emit" (func $emit (param i32 i32 i32 i32 i32 i32 i32)))
                (import "{host}" "reject" (func $reject (param i32 i32 i32)))
                (import "wasi:clocks/monotonic-clock@0.2.0" "subscribe-duration" (func $in (param i64) (result i32)))
                (import "wasi:clocks/monotonic-clock@0.2.0" "subscribe-instant" (func $at (param i64) (result i32)))
                (import "wasi:io/poll@0.2.0" "[method]pollable.block" (func $block (param i32)))
                {imports}
                (memory (export "memory") 32)
                (data (i32.const 88) "\80\00\00\00\02")
                (data (i32.const 128) "{{}}")
                {declarations}
                (func $start {start}) (start $start)
                (func (export "cabi_realloc") (param i32 i32 i32 i32) (result i32) (i32.shl (local.get 2) (i32.const 18)))
                (func (export "{processor}#describe") (result i32) {describe} (i32.const 64))
                (func (export "{processor}#configure") (param i32 i32) (result i32) {configure} (i32.const 0))
                (func (export "{processor}#process") (param i32 i32 i32 i32) {process})
                (func (export "{processor}#flush")))"#
        );
        wat::parse_str(text).unwrap()
    }

    pub fn component(&self) -> Vec<u8> {
        let wit = std::fs::read_to_string(super::repository().join("wit/plugin.wit")).unwrap();
        let wit = wit.replace("@1.1.0;", &format!("@{};", self.version.unwrap_or("1.0.0")));
        let wit = wit.replace("import host;", "import host; import wasi:clocks/monotonic-clock@0.2.0;") + WASI;
        let (mut resolve, mut module) = (Resolve::default(), self.module());
        let package = resolve.push_str("plugin.wit", &wit).unwrap();
        let world = resolve.select_world(&[package], None).unwrap();
        embed_component_metadata(&mut module, &resolve, world, StringEncoding::UTF8).unwrap();
        ComponentEncoder::default().module(&module).unwrap().encode().unwrap()
    }
}

/// A guest whose `process` makes one call to `emit` with exactly these arguments.
pub fn emitting(data: &[u8], ends: &[u32], origins: &[u32], finished: u32) -> Vec<u8> {
    let escaped = |bytes: &[u8]| bytes.iter().map(|byte| format!("\\{byte:02x}")).collect::<String>();
    let words = |words: &[u32]| escaped(&words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>());
    let declarations = format!(
        r#"(data (i32.const 1024) "{}") (data (i32.const 2048) "{}") (data (i32.const 4096) "{}")"#,
        words(ends),
        words(origins),
        escaped(data)
    );
    let arguments = [4096, data.len(), 1024, ends.len(), 2048, origins.len(), finished as usize]
        .map(|number| format!("(i32.const {number})"));
    Guest { declarations: &declarations, process: &format!("(call $emit {})", arguments.concat()), ..Guest::default() }
        .component()
}
