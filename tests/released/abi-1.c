// The types of ABI 1, in a stateful plugin that passes its records on and ends with "end". SCHEMA is that of its options.
#include <stddef.h>
#include <string.h>
#ifndef SCHEMA
#define SCHEMA "\"{}\""
#endif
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
    say(host, "{\"Described\":{\"name\":\"old\",\"version\":\"1\",\"summary\":\"\",\"options_schema\":" SCHEMA ",\"every_record\":false}}");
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
