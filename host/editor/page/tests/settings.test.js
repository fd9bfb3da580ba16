import assert from "node:assert/strict";
import * as runner from "node:test";
import { ORDERS, editors, eventually, file } from "./support.js";

const { test } = runner;
const edit = editors(runner);

const open = (t, manifest, files = {}) =>
  edit(t, { "in.jsonl": ORDERS, "pipeline.yaml": manifest, ...files }, ["in.jsonl"]);

test("a plugin from a file gets a form from its schema, with help and defaults", async (t) => {
  const editor = await open(t, "plugins: {zip: z.wasm}\nsteps: []\n", {
    "z.wasm": file("host/engine/builtins/field-zip.wasm"),
  });
  await editor.addStep("zip");
  const { schema } = JSON.parse(editor.shell("unspool plugin show z.wasm --json").stdout);
  await editor.shows(".form > div > .field .label", Object.keys(schema.properties));
  await editor.shows("[data-field=pad] .help", [
    schema.properties.pad.description.replaceAll("`", "").replace(/\s+/g, " "),
  ]);
  await editor.shows("[data-field=into] .cm-placeholder", ["zipped"]);
  await editor.shows("[data-field=on_missing] option", ["error (default)", "error", "pass"]);

  await editor.button("Add to zips").click();
  for (const name of ["first", "second"])
    await editor.page.locator(".row").getByLabel(name, { exact: true }).fill("lines");
  await editor.field("values_only").check();
  await editor.field("on_missing").selectOption("pass");
  await editor.shows(".after ins", /"zipped": \[/);
  await editor.save();
  const step =
    "  - type: zip\n    zips: [{ first: lines, second: lines }]\n    values_only: true\n    on_missing: pass\n";
  assert.equal(editor.read("pipeline.yaml"), `plugins: {zip: z.wasm}\nsteps:\n${step}`);
});

test("lists, maps, empty text, aliases and the settings of every step are edited", async (t) => {
  const editor = await open(
    t,
    "- {type: split-record, field: lines, skipEmpty: true}\n- type: fields\n- type: flatten\n",
  );
  await editor.card("split-record").click();
  await editor.shows("[data-field=key] .cm-content", ["lines"]);
  assert.equal(await editor.field("ignore_if_empty").isChecked(), true);
  await editor.page.getByText("Settings of every step").click();
  await editor.field("filter").fill("id != 2");
  await editor.field("timeout").fill("2s");

  await editor.card("fields").click();
  for (const [index, path] of ["shop", "lines.cost"].entries()) {
    await editor.button("Add to remove").click();
    await editor.field(`remove ${index + 1}`).fill(path);
  }
  await editor.button("Remove remove 1").click();
  await editor.button("Add to rename").click();
  await editor.field("rename key 1").fill("id");
  await editor.field("rename value 1").fill("2024");
  await editor.card("flatten").click();
  await editor.button("Make separator empty text").click();
  await editor.shows(".after ins", /"linessku": "nut"/);
  await editor.save();
  assert.equal(
    editor.read("pipeline.yaml"),
    `- {type: split-record, field: lines, skipEmpty: true, filter: id != 2, limits: { timeout: 2s }}
- type: fields
  remove: [lines.cost]
  rename: { id: "2024" }
- type: flatten
  separator: ""
`,
  );
});

test("an option of several forms has a menu of them", async (t) => {
  const editor = await open(t, "- {type: unroll, field: lines}\n");
  await editor.card("unroll").click();
  await editor.field("keep_parent_fields").selectOption("true");
  await editor.shows(".after .record", /"shop": "pier"/);
  await editor.field("keep_parent_fields").selectOption("a list…");
  await editor.field("keep_parent_fields 1").fill("id");
  await editor.shows(".before del", /^"shop": "pier"/);
  await editor.shows(".summary.code", ["lines keep_parent_fields=[id]"]);
});

test("paths and expressions complete from the fields that reach the step, though it has errors", async (t) => {
  const editor = await open(
    t,
    '- {type: unroll, field: lines, into: \'"a line"\'}\n- type: set\n- {type: unroll, field: "["}\n',
  );
  await editor.card("set").click();
  await editor.field("field").click();
  await editor.shows(".cm-completionLabel", ["a line", "a line.sku", "a line.cost"]);
  await editor.page.locator(".cm-completionLabel").last().click();
  await editor.field("value").pressSequentially("2 * cos");
  await editor.shows(".cm-completionLabel", /^`a line`.cost/);
  await editor.page.locator(".cm-completionLabel").first().click();
  await editor.card("unroll", 1).click();
  await editor.button("Delete").click();
  await editor.shows(".after mark", /^"cost": 0.2 /);
});

test("an error stands at its field in the words of `check`, and nothing is saved", async (t) => {
  const manifest =
    "limits: {memory: lots}\nsteps:\n  - {type: unroll, on_empty: kep, feild: a}\n  - {type: extract, field: a, regex: (}\n  - {type: drop}\n";
  const editor = await open(t, manifest);
  const said = editor.shell("unspool check -m pipeline.yaml --json").stdout.trim().split("\n").map(JSON.parse);
  const words = said.map(({ message, help }) =>
    (help ? `${message}; ${help}` : message).replaceAll("`", "").replace(/\s+/g, " "),
  );
  const places = [
    ["Output", "memory"],
    ["unroll", "on_empty"],
    ["unroll", "feild"],
    ["extract", "regex"],
    ["drop", "condition"],
  ];
  assert.equal(words.length, places.length);
  for (const [index, [card, field]] of places.entries()) {
    await editor.card(card).click();
    await editor.shows(`[data-field=${field}] .problem`, [words[index]]);
  }
  await editor.field("condition").fill("id ==");
  await editor.shows("[data-field=condition] .problem", /expression/);
  assert.equal(await editor.button("Save").isDisabled(), true);
  await editor.page.keyboard.press("Control+s");
  await editor.shows(".notice", /it has errors, so it was not saved/);
  assert.equal(editor.read("pipeline.yaml"), manifest);
});

test("an `unroll` inside an `if` is an error until it is moved out", async (t) => {
  const editor = await open(t, "- {type: if, condition: id > 2}\n- {type: unroll, field: lines}\n");
  await editor.card("unroll").click();
  await editor.button("Move up").click();
  await editor.shows(".form .problem", /^unroll runs on every record, so it cannot sit inside an if/);
  assert.equal(await editor.button("Save").isDisabled(), true);
  await editor.button("Move down").click();
  await eventually(() => editor.button("Save").isDisabled(), false);
});

test("a key may be typed that passes through the name of another", async (t) => {
  const editor = await open(t, "- type: fields\n  rename:\n    id: order\n");
  await editor.card("fields").click();
  await editor.button("Add to rename").click();
  await editor.field("rename value 2").fill("x");
  await editor.field("rename key 2").pressSequentially("id");
  await editor.shows(".problem", ["id is set twice"]);
  await editor.page.keyboard.type("_old");
  await editor.shows(".summary.code", ["rename={id: order, id_old: x}"]);
});

test("a step may take only the variables that the manifest named at the start", async (t) => {
  const editor = await open(t, "- type: set\n  field: home\n  value: !env HOME\n");
  await editor.card("set").click();
  await editor.shows("[data-field=value] .cm-content", ["!env HOME"]);
  await editor.shows(".after ins", new RegExp(`"home": "${process.env.HOME}"`));
  await editor.field("field").fill("folder");
  await editor.shows(".after ins", /"folder": /);
  await editor.save();
  assert.equal(editor.read("pipeline.yaml"), "- type: set\n  field: folder\n  value: !env HOME\n");
  await editor.field("value").fill("!env PATH");
  await editor.shows("[data-field=value]", /PATH is not one of those that were named at the start/);
});
