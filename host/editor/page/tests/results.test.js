import assert from "node:assert/strict";
import * as runner from "node:test";
import { ORDERS, editors, eventually } from "./support.js";

const { test } = runner;
const edit = editors(runner);

const open = (t, manifest, data = ORDERS) => edit(t, { "in.jsonl": data, "pipeline.yaml": manifest }, ["in.jsonl"]);

test("each input stands beside what it became, with the differences marked and numbers as spelt", async (t) => {
  const editor = await open(t, "- {type: unroll, field: lines, keep_parent_fields: [id], index_field: n}");
  await editor.card("unroll").click();
  await editor.shows(".groups > li:first-child .after .record", [
    '{ "id": 90071992547409931 "lines": {"sku":"nut","cost":0.10} "n": 0 }',
    '{ "id": 90071992547409931 "lines": {"sku":"bolt","cost":1.50} "n": 1 }',
  ]);
  await editor.shows(".groups > li:last-child :is(del, ins, .after mark)", [
    '"shop": "pier"',
    '"lines": {"sku":"washer","cost":5E-2}',
    '"n": 0',
  ]);
  await editor.shows(".groups > li:nth-child(2) .after", /^0 outputs Skipped: .*empty/);
  await editor.tab("Table");
  await editor.shows(".table tr", [
    "id lines.sku lines.cost n",
    '1 90071992547409931 "nut" 0.10 0',
    '2 90071992547409931 "bolt" 1.50 1',
    '3 3 "washer" 5E-2 0',
  ]);
});

test("records are paired with their own outputs in a later step, a branch and a stateful step", async (t) => {
  const editor = await open(
    t,
    `- {type: unroll, field: a}
- {type: if, condition: a > 1, then: {type: set, field: b, value: a * 10}, else: {type: drop, condition: a == 0}}
- {type: fields, remove: b, filter: a != 3}
- {type: join-records, key: a}`,
    '{"a":[0,1,2,3]}',
  );
  await editor.card("if").click();
  await editor.shows(".after", [
    "0 outputs took else Skipped in drop: dropped",
    "1 output took else Unchanged",
    '1 output took then { "a": 2 "b": 20 }',
    '1 output took then { "a": 3 "b": 30 }',
  ]);
  await editor.card("set").click();
  await editor.shows(".before .record", ['{ "a": 2 }', '{ "a": 3 }']);
  await editor.card("fields").click();
  await editor.shows(
    ".after",
    /Unchanged \| 1 output \{ "a": 2 \} \| 1 output passed by: the filter is not true Unchanged$/,
  );
  await editor.card("join-records").click();
  await editor.shows(
    ".after",
    /^1 output \{ "a": \[1,2\] \} \| 0 outputs It was joined to an earlier record. \| 1 output/,
  );
});

test("a failure stops the preview as it would the run, until failed records are set aside", async (t) => {
  const editor = await open(
    t,
    "steps: [{type: unroll, field: a}]\n",
    '{"a":[1]}\n{"a":7}\n{"a":[]}\nnot json\n{"a":[2]}\n',
  );
  await editor.card("Output").click();
  const stopped = editor.shell("unspool run -m pipeline.yaml in.jsonl");
  await editor.shows(".banners .banner > div", [
    `The run stops here: ${stopped.stderr.match(/error: (.*)/)[1].replaceAll("`", "")}`,
  ]);
  await editor.shows(".card.end", /Output 1 record stops early/);
  await editor.button("Set failed records aside").click();
  await editor.shows(".card.end", /Output 2 records$/);
  await editor.tab("Failed and skipped");
  await editor.shows(
    ".groups > li",
    /^in.jsonl, line 4 Failed in input: .* not json \| in.jsonl, line 2 Failed in unroll: .* \{"a":7\} \| in.jsonl, line 3 Skipped in unroll: .* \{"a":\[\]\}$/,
  );
  assert.deepEqual(editor.names(), ["in.jsonl", "pipeline.yaml"]);
});

test("the result follows each keystroke, and the last good one stays, marked as stale", async (t) => {
  const editor = await open(t, "- {type: set, field: n, value: id}");
  await editor.card("set").click();
  await editor.field("value").press("End");
  await editor.page.keyboard.type(" + 1");
  await editor.shows(".after ins", ['"n": 90071992547409932', '"n": 3', '"n": 4']);
  await editor.page.keyboard.type("+");
  await editor.shows(".results .badge.warning", ["Stale: set"]);
  await editor.shows(".stale .after ins", /^"n": 90071992547409932/);
  await editor.page.keyboard.type("1");
  await editor.shows(".pane-body:not(.stale) .after ins", /^"n": 90071992547409933/);
});

test("a misspelt path is pointed out", async (t) => {
  const editor = await open(t, "- {type: fields, remove: shpo}");
  await editor.card("fields").click();
  await editor.shows(".banners", ["No record had shpo (the nearest is shop)"]);
});

test("a fan-out of 100,000 is counted whole, and any of it can be reached a page at a time", async (t) => {
  const editor = await open(
    t,
    "- {type: unroll, field: a}",
    JSON.stringify({ a: Array.from({ length: 100_000 }, (_, n) => n) }),
  );
  await editor.card("unroll").click();
  await editor.shows(".step .counts", ["1 in, 100,000 out"]);
  await editor.field("First output shown").fill("99999");
  await editor.page.keyboard.press("Enter");
  await editor.shows(".after mark", ['"a": 99998', '"a": 99999']);
  await editor.shows(".before .note", ["… 99997 more items"]);
  await editor.button("Show more").click();
  await eventually(async () => (await editor.texts(".before mark")).length > 900, true);
  await editor.tab("Table");
  await editor.button("Next rows").click();
  await editor.shows(".table tbody tr:first-child", ["31 30"]);
  assert.ok((await editor.page.locator("*").count()) < 2000);
});

test("what the manifest's table would fail or change is shown, and so is a clash of files", async (t) => {
  const editor = await open(
    t,
    "output: {columns: [a.b, c]}\nsteps: []\n",
    '{"a.b":1}\n{"a.b":1,"a":{"b":2}}\n{"a.b":3}\n',
  );
  await editor.card("Output").click();
  await editor.shows(".banners", /The run stops here: in.jsonl:2: step output: it has two values for the column a.b/);
  await editor.button("Set failed records aside").click();
  await editor.shows(".card.end", /Output 2 records 1 failed$/);
  await editor.shows(".banners", /^No record had.* c/);
  await editor.shows(".reason.failed", /^Failed in output: it has two values/);
  await editor.save();
  await editor.button("Command").click();
  await editor.shows(".command", ["unspool run -m pipeline.yaml in.jsonl -o rows.csv"]);
  await editor.page.keyboard.press("Escape");
  await editor.field("dead_letter").fill("in.jsonl");
  await editor.shows(".banners", /the dead-letter file in.jsonl is also an input/);
});

test("failed records can be set aside where a step has its own policy", async (t) => {
  const editor = await open(t, "- {type: unroll, field: shop, on_error: stop}");
  await editor.button("Set failed records aside").click();
  await editor.shows(".step .counts", ["3 in, 0 out 3 failed"]);
});
