import assert from "node:assert/strict";
import { readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import * as runner from "node:test";
import { ORDERS, editors, eventually, file } from "./support.js";

const { test } = runner;
const edit = editors(runner);

const SPLIT = file("host/engine/builtins/split-record.wasm");
const MISCHIEF = file("tests/guests/mischief-1.0.wasm");

async function download(editor, format) {
  await editor.button("Download").click();
  await editor.page.getByRole("dialog").getByLabel("Format").selectOption(format);
  const downloaded = editor.page.waitForEvent("download");
  await editor.page.getByRole("dialog").getByRole("button", { name: "Download" }).click();
  return readFileSync(await (await downloaded).path());
}

test("a saved manifest gives under the copied command just what the page showed", async (t) => {
  const [data, manifest] = ["it's $(touch x) *.jsonl", "my flows/a;b.yaml"];
  const files = { [data]: ORDERS, "my plugins/split.wasm": SPLIT, [manifest]: "steps: []\n" };
  const editor = await edit(t, files, ["-m", manifest, "--plugin-dir", "my plugins", data]);
  await editor.addStep("split");
  await editor.field("key").fill("lines");
  await editor.field("ignore_if_empty").check();
  await editor.addStep("set");
  await editor.field("field").fill("note");
  await editor.field("value").fill(`"it's #" + shop + ": \\"ok\\""`);
  await editor.card("Output").click();
  await editor.shows(".after ins", /it's #mill/);
  await editor.tab("Table");
  await editor.shows(".view-bar .pager", ["4 rows"]);
  const shown = await editor.page
    .locator(".table tbody tr")
    .evaluateAll((rows) =>
      rows.map((row) => [...row.querySelectorAll("td")].map((cell) => cell.textContent).filter(Boolean)),
    );
  await editor.save();
  await editor.button("Command").click();
  await editor.shows(".command", /^unspool run/);
  await editor.button("Copy").click();
  const command = await editor.page.evaluate(() => navigator.clipboard.readText());

  const { stdout } = editor.shell(command);
  const values = (line) => Array.from(line.matchAll(/"\w+":("(?:\\.|[^"\\])*"|[^{,}]+)/g), (match) => match[1]);
  assert.deepEqual(
    stdout
      .trim()
      .split("\n")
      .map((line) => values(line).sort()),
    shown.map((row) => row.sort()),
  );
  assert.equal((await download(editor, "jsonl")).toString(), stdout);
  assert.equal((await download(editor, "csv")).toString(), editor.shell(`${command} --to csv`).stdout);
  assert.equal((await download(editor, "parquet")).subarray(-4).toString(), "PAR1");
  assert.deepEqual(editor.names(), [data, "my flows", "my plugins"]);
});

test("a snapshot case passes `unspool test` with no flag, and replaces no other", async (t) => {
  const manifest =
    "input: {items: all}\ndead_letter: failed.jsonl\nsteps: [{type: split, key: a}, {type: ./own.wasm, field: b, keep_parent_fields: true}]\n";
  const files = {
    "in.json": '{"all":[{"a":[1.0],"b":[2,3]},{"a":[5],"b":6},[]]}',
    "flow/p.yaml": manifest,
    "flow/own.wasm": file("host/engine/builtins/unroll.wasm"),
    "plugins/split.wasm": SPLIT,
  };
  const editor = await edit(t, files, ["-m", "flow/p.yaml", "--plugin-dir", "plugins", "in.json"]);
  const save = async (name) => {
    await editor.page.getByLabel("Name").fill(name);
    await editor.button("Save the case").click();
  };
  await editor.button("Save as test").click();
  await save("first");
  await editor.shows(".notice", /Saved flow\/cases\/first/);
  assert.equal(editor.read("flow/cases/first/expected.jsonl"), '{"a":1.0,"b":2}\n{"a":1.0,"b":3}\n');
  assert.equal(JSON.parse(editor.read("flow/cases/first/expected-errors.jsonl")).line, 2);
  assert.equal(editor.shell("cd flow && unspool test").stdout, "ok      cases/first\n1 passed, 0 failed\n");

  await editor.button("Save as test").click();
  await save("first");
  await editor.shows("[role=alert]", /exists already/);
  await save("../outside");
  await editor.shows("[role=alert]", /a case's name starts with a letter/);
  assert.deepEqual([editor.names("flow"), editor.names("flow/cases")], [["cases", "own.wasm", "p.yaml"], ["first"]]);
});

test("a rebuilt plugin is taken up, with its form, its log and the line of its panic", async (t) => {
  const files = {
    "in.jsonl": '{"do":"panic"}\n{"n":[1]}\n',
    "p.wasm": file("host/engine/builtins/flatten.wasm"),
    "pipeline.yaml": "on_error: discard\nsteps: [{type: p.wasm}]\n",
  };
  const editor = await edit(t, files, ["in.jsonl"]);
  await editor.card("p.wasm").click();
  await editor.field("separator").waitFor();
  editor.write("next.wasm", MISCHIEF);
  renameSync(join(editor.folder, "next.wasm"), join(editor.folder, "p.wasm"));
  await editor.field("when_configured").waitFor();
  await editor.shows(".reason.failed", /asked to.*lib\.rs:\d+|lib\.rs:\d+.*asked to/);
  await editor.tab("Log");
  await editor.shows(".log li", /^warn p restarted, and the record failed: .*lib\.rs:\d+/);

  editor.write("in.jsonl", '{"do":"log"}');
  await editor.tab("YAML");
  await editor.replaceYaml("- {type: p.wasm, limits: {timeout: 100ms}, on_error: discard}");
  await editor.shows(".log li", /^warn p noise noise .* is logging past the limit/);
});

test("a plugin that hangs costs one preview", async (t) => {
  const manifest = "- {type: p.wasm, limits: {timeout: 1day}}\n";
  const editor = await edit(t, { "in.jsonl": '{"do":"spin"}', "p.wasm": MISCHIEF, "pipeline.yaml": manifest }, [
    "in.jsonl",
  ]);
  await editor.shows(".banners", ["The preview was stopped: it took over 10 s, most of it in p"]);
  await editor.card("p.wasm").click();
  await editor.page.locator("[aria-busy=true]").waitFor();
  await editor.button("Disable").click();
  await editor.shows(".card.end", /Output 1 record$/);
  const running = () => editor.shell(`grep -l '^State:.R' /proc/${editor.process.pid}/task/*/status`).stdout;
  await eventually(running, "");
});
