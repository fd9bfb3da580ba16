import assert from "node:assert/strict";
import { chmodSync, statSync } from "node:fs";
import { join } from "node:path";
import * as runner from "node:test";
import { ORDERS, editors, eventually } from "./support.js";

const { test } = runner;
const edit = editors(runner);

const COMMENTED = `# Orders to rows
limits:   {timeout: 5s}   # slow disks

steps:
  # one row per line
  - type: unroll
    field:   'lines'   # was items
    keep_parent_fields:
      - id             # the key

  - { type: flatten }  # last
`;

const open = (t, manifest = COMMENTED) => edit(t, { "in.jsonl": ORDERS, "pipeline.yaml": manifest }, ["in.jsonl"]);

test("saving changes only what was edited, and replaces the file whole", async (t) => {
  const editor = await open(t);
  const path = join(editor.folder, "pipeline.yaml");
  chmodSync(path, 0o640);
  const before = statSync(path);
  await editor.card("unroll").click();
  await editor.field("field").fill("");
  await editor.shows("[data-field=field] .problem", ["unroll needs field"]);
  await editor.page.keyboard.type("lines[*]");
  await editor.field("index_field").fill("n");
  await editor.shows(".after ins", /"n": 0/);
  await editor.save();
  const expected = COMMENTED.replace("'lines'", "lines[*]").replace("# the key\n", "# the key\n    index_field: n\n");
  assert.equal(editor.read("pipeline.yaml"), expected);
  assert.deepEqual([statSync(path).mode, statSync(path).ino === before.ino], [before.mode, false]);
});

test("a file keeps its line ends, its mark and its encoding", async (t) => {
  for (const [encoding, end] of [
    ["utf8", "\r\n"],
    ["utf16le", "\r\n"],
    ["utf8", "\r"],
  ]) {
    const saved = (text) => Buffer.from(`\ufeff${text.replaceAll("\n", end)}`, encoding);
    const editor = await open(t, saved("# é\n- type: flatten\n"));
    await editor.card("flatten").click();
    await editor.button("Disable").click();
    await editor.shows(".file-state", ["Unsaved changes"]);
    await editor.save();
    assert.deepEqual(editor.read("pipeline.yaml", null), saved("# é\n- type: flatten\n  disabled: true\n"));
  }
});

test("the YAML view and the forms stay in step, and share one history", async (t) => {
  const editor = await open(t, "steps:\n  - type: flatten\n");
  await editor.card("flatten").click();
  await editor.field("separator").fill("_");
  await editor.tab("YAML");
  await editor.shows(".yaml .cm-content", ["steps: - type: flatten separator: _"]);
  await editor.page.getByLabel("The manifest as YAML").press("Control+End");
  await editor.page.keyboard.insertText("  - [😀");
  await editor.shows(".banners", /this is not valid YAML/);
  await editor.replaceYaml("# 😀\nsteps: [{comment: 😀, type: unroll, field: lines, intoo: x}]\n");
  await editor.hasSteps("unroll");
  await editor.shows(".cm-lintRange-error", ["intoo"]);
  await editor.tab("Settings");
  await editor.card("unroll").click();
  await editor.shows("[data-field=field] .cm-content", ["lines"]);
  while ((await editor.button("Undo").getAttribute("aria-disabled")) !== "true")
    await editor.page.keyboard.press("Control+z");
  await editor.shows(".file-state", ["Saved"]);
  await editor.hasSteps("flatten");
});

test("a change on disk is taken up, and with unsaved work nothing is overwritten unasked", async (t) => {
  const editor = await open(t, "- type: flatten\n");
  editor.write("pipeline.yaml", "- {type: fields, keep: id}\n");
  await editor.hasSteps("fields");

  await editor.addStep("flatten");
  await editor.hasSteps("fields flatten");
  editor.write("pipeline.yaml", "- {type: drop, condition: false}\n");
  await editor.shows("header .banner", /has changed on disk/);
  await editor.button("Save").click();
  await editor.shows("dialog pre", ["- {type: drop, condition: false}"]);
  assert.equal(editor.read("pipeline.yaml"), "- {type: drop, condition: false}\n");
  await editor.button("Load the file").click();
  await editor.hasSteps("drop");

  await editor.button("Undo").click();
  await editor.hasSteps("fields flatten");
  editor.write("pipeline.yaml", "[]");
  await editor.button("Save").click();
  await editor.button("Overwrite it").click();
  await eventually(() => editor.read("pipeline.yaml"), "- {type: fields, keep: id}\n- { type: flatten }\n");
});

test("unsaved work and its history survive a reload, and still know which file they began from", async (t) => {
  const editor = await open(t, "- type: flatten\n");
  editor.page.on("dialog", (dialog) => dialog.accept());
  await editor.addStep("drop");
  await editor.field("condition").fill("id == 2");
  await editor.shows(".card.end", /Output 2 records/);
  editor.write("pipeline.yaml", "[]");
  await editor.page.reload();
  await editor.shows("[data-field=condition] .cm-content", ["id == 2"]);
  await editor.shows("header .banner", /has changed on disk/);
  await editor.button("Undo").click();
  await editor.shows(".form .problem", ["drop needs condition"]);
});

test("an edit that an anchor would spread is refused", async (t) => {
  const editor = await open(t, "- &same {type: flatten, separator: _}\n- *same\n");
  await editor.card("flatten").click();
  await editor.field("separator").fill("-");
  await editor.shows(".notice", /shared by an anchor/);
  await eventually(() => editor.field("separator").inputValue(), "_");
  await editor.shows(".file-state", ["Saved"]);
});
