//! A guest's stack in its author's terms, as far as its build has names and lines.

use wasmtime::{FrameInfo, FrameSymbol, WasmBacktrace};

const MAX_FRAMES: usize = 16;

/// Whether a component has line tables, as `plugin build --debug` makes them. The byte is the length of the name.
pub fn has_lines(component: &[u8]) -> bool {
    memchr::memmem::find(component, b"\x0b.debug_line").is_some()
}

/// Each function with its line, innermost first, inlined ones included and the standard library's left out.
pub fn own_frames(stack: &WasmBacktrace) -> impl Iterator<Item = (String, Option<String>)> {
    let symbols = stack.frames().iter().flat_map(FrameInfo::symbols);
    let is_own = |symbol: &&FrameSymbol| symbol.file().is_some_and(|file| !file.starts_with("/rust"));
    symbols.filter(is_own).take(MAX_FRAMES).map(|symbol| {
        let place = symbol.file().zip(symbol.line()).map(|(file, line)| format!("{file}:{line}"));
        (demangled(symbol.name().unwrap_or_default()), place)
    })
}

/// The function that the guest is at work in, if its build names it.
pub fn current_function(stack: &WasmBacktrace) -> Option<String> {
    own_frames(stack).next().map(|(name, _)| name).or_else(|| stack.frames().first()?.func_name().map(demangled))
}

fn demangled(name: &str) -> String {
    format!("{:#}", rustc_demangle::demangle(name))
}
