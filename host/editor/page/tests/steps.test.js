import assert from "node:assert/strict";
import * as runner from "node:test";
import { ORDERS, editors } from "./support.js";

const { test } = runner;
const edit = editors(runner);

const CHAIN = `steps:
  - type: flatten
    name: first
  - type: if
    condition: id > 2
  - type: drop
    condition: id == 2
`;

const open = (t, manifest = CHAIN) => edit(t, { "in.jsonl": ORDERS, "pipeline.yaml": manifest }, ["in.jsonl"]);

test("a step is found by a word of its summary or options, and added by keyboard alone", async (t) => {
  const editor = await open(t, "steps: []");
  const { keyboard } = editor.page;
  await keyboard.press("Control+k");
  await keyboard.type("rename");
  await editor.shows("[role=option] b", ["fields"]);
  await editor.field("Search the steps").fill("split");
  await editor.shows("[role=option] b", ["split-record", "split-value"]);
  await keyboard.press("ArrowDown");
  await keyboard.press("ArrowUp");
  await keyboard.press("Enter");
  await editor.shows(".cm-completionLabel", /lines/);
  await keyboard.type("lines");
  await editor.shows(".after mark", /"sku":"washer"/);
  await editor.hasSteps("split-record");
});

test("the keyboard moves a step through every place, in and out of branches", async (t) => {
  const editor = await open(t);
  await editor.card("flatten").click();
  for (const steps of ["if(flatten;) drop", "if(;flatten) drop", "if(;) flatten drop", "if(;) drop flatten"]) {
    await editor.page.keyboard.press("Alt+ArrowDown");
    await editor.hasSteps(steps);
    await editor.shows(".card:focus b", ["flatten"]);
  }
  await editor.page.keyboard.press("ArrowUp");
  await editor.shows(".form h2", ["drop"]);
  await editor.button("Move up").click();
  await editor.hasSteps("if(;drop) flatten");
});

test("a step is dragged to another place, and in and out of a branch", async (t) => {
  const editor = await open(t);
  const top = { targetPosition: { x: 60, y: 4 } };
  await editor.card("drop").dragTo(editor.card("flatten"), top);
  await editor.hasSteps("drop flatten if(;)");
  await editor.card("drop").dragTo(editor.button("Add a step to else"));
  await editor.hasSteps("flatten if(;drop)");
  await editor.card("if").dragTo(editor.button("Add a step to then"));
  await editor.card("if").dragTo(editor.card("flatten"), top);
  await editor.hasSteps("if(;drop) flatten");
  await editor.card("drop").dragTo(editor.button("Add a step to steps"));
  await editor.hasSteps("if(;) flatten drop");
});

test("duplicate, disable and delete are each undone and redone", async (t) => {
  const editor = await open(t);
  await editor.card("flatten").click();
  await editor.button("Duplicate").click();
  await editor.shows(".step .title", ["flatten first", "flatten", "if", "drop"]);
  await editor.card("drop").click();
  await editor.button("Disable").click();
  await editor.shows(".card", /drop disabled id == 2 \| Output 3 records/);
  await editor.card("if").click();
  await editor.page.keyboard.press("Delete");
  await editor.hasSteps("flatten flatten drop");

  for (let times = 0; times < 3; times++) await editor.page.keyboard.press("Control+z");
  await editor.shows(".file-state", ["Saved"]);
  await editor.shows(".card.end", /Output 2 records/);
  for (let times = 0; times < 3; times++) await editor.page.keyboard.press("Control+Shift+z");
  await editor.shows(".step .title", ["flatten first", "flatten", "drop disabled"]);
});

test("each step shows its comment, and the counts that `run` gives", async (t) => {
  const editor = await open(
    t,
    `on_error: discard
steps:
  - {type: unroll, field: lines, keep_parent_fields: true, description: a row per line}
  - type: if
    condition: shop == "pier"
    then: {type: set, field: n, value: 1 / (id - 3)}
    else: [{function: UNROLL, lookup_fields: [shop]}]
`,
  );
  await editor.shows(".step .counts", ["3 in, 3 out 1 skipped", "3 in, 3 out", "3 in, 2 out 1 failed", "0 in, 0 out"]);
  await editor.shows(".comment", ["a row per line"]);
  const { steps } = JSON.parse(editor.shell("unspool run -m pipeline.yaml in.jsonl --stats=json").stderr);
  assert.deepEqual(
    steps.slice(1).map((step) => `${step.records_in}/${step.records_out}`),
    ["3/3", "3/3", "3/2", "0/0"],
  );
});

test("the focus follows the chosen step, so that a key never acts on another", async (t) => {
  const editor = await open(t);
  await editor.card("flatten").click();
  for (const key of ["ArrowDown", "Delete"]) await editor.page.keyboard.press(key);
  await editor.hasSteps("flatten drop");
  await editor.page.keyboard.press("Control+z");
  await editor.shows(".card:focus b", ["if"]);
  await editor.card("Input").click();
  await editor.button(/^One row per item/).dblclick();
  await editor.shows(".card:focus b", ["unroll"]);
  await editor.hasSteps("unroll flatten if(;) drop");
});
