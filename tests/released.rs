//! Plugins that were built for the first release keep working. The files in `released/` are never rebuilt.

use crate::support::{Folder, repository};

#[test]
fn a_component_of_interface_1_0_passes_its_own_tests() {
    let cases = repository().join("tests/released");
    assert!(Folder::new().run(&["test", cases.to_str().unwrap()]).succeeded().stdout.ends_with("1 passed, 0 failed\n"));
}

/// The types of ABI 1, in a stateful plugin that passes its records on and ends with `"end"`.
const ABI_1: &str = r#"
#include <stddef.h>
#include <string.h>
typedef struct { const void *start; size_t len; } Slice;
typedef struct {
    void *context;
    void (*emit)(void *, Slice, Slice, Slice, unsigned);
    void *remark, *log;
    void (*reply)(void *, Slice);
} Imports;
static unsigned origins[] = {0, 1}, end = 6;
static void say(Imports *host, const char *json) { host->reply(host->context, (Slice){json, strlen(json)}); }
static void describe(Imports *host) {
    say(host, "{\"Described\":{\"name\":\"old\",\"version\":\"1\",\"summary\":\"\",\"options_schema\":\"{}\",\"every_record\":false}}");
}
static void *configure(Imports *host, Slice options) { say(host, "{\"Configured\":{\"stateful\":true}}"); return origins; }
static void process(Imports *host, void *self, Slice data, Slice ends) {
    host->emit(host->context, data, ends, (Slice){origins, ends.len}, ends.len);
}
static void flush(Imports *host, void *self) {
    host->emit(host->context, (Slice){"\"end\"\n", end}, (Slice){&end, 1}, (Slice){origins, 1}, 0);
}
static void release(Imports *host, void *self) {}
unsigned unspool_abi_version = 1;
void *unspool_plugin[] = {describe, configure, process, flush, release};
"#;

#[test]
fn a_library_of_abi_1_runs() {
    let script = "cc -shared -fPIC old.c -o old.so; echo '{} {}' | unspool run --allow-native -e old.so";
    assert_eq!(Folder::new().with("old.c", ABI_1).shell(script).succeeded().stdout, "{}\n{}\n\"end\"\n");
}
