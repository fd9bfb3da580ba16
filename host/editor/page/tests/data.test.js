import assert from "node:assert/strict";
import { truncateSync } from "node:fs";
import { join } from "node:path";
import * as runner from "node:test";
import { gzipSync } from "node:zlib";
import { ORDERS, editors, eventually } from "./support.js";

const { test } = runner;
const edit = editors(runner);

async function drop(editor, name, contents) {
  const dataTransfer = await editor.page.evaluateHandle(
    ([name, parts]) => {
      const transfer = new DataTransfer();
      transfer.items.add(
        new File(
          parts.map(([part, times]) => (times ? part.repeat(times) : new Uint8Array(part))),
          name,
        ),
      );
      return transfer;
    },
    [name, contents],
  );
  await editor.page.dispatchEvent("main", "drop", { dataTransfer });
}

test("an empty start shows the example, and writes nothing", async (t) => {
  const editor = await edit(t, {});
  await editor.shows(".card", ["Input Example orders 5 records", "Output 5 records"]);
  await editor.shows(
    ".tree-line",
    /order number 100% 90071992547409931 .* tags array\[1..2\] of object 100% key\/value list/,
  );
  assert.deepEqual(editor.names(), []);
});

test("files, folders, compressed files and standard input are read", async (t) => {
  const editor = await edit(t, { "logs/a.jsonl.gz": gzipSync(ORDERS), "b.json": "[{}, {}]" }, ["logs", "b.json", "-"], {
    input: "{}",
  });
  await editor.shows(".card", ["Input logs, b.json, - 6 records", "Output 6 records"]);
  await editor.tab("Records");
  await editor.shows(".origin", /^a.jsonl.gz, line 1 .* b.json, line 1 \| stdin, line 1$/);
});

test("a dropped file and pasted text become the sample, and stay after a reload", async (t) => {
  const editor = await edit(t, {});
  await drop(editor, "orders.gz", [[[...gzipSync(ORDERS)]]]);
  await editor.shows(".card", /^Input orders.gz 3 records/);
  await editor.button("Paste text…").click();
  await editor.field("JSON, JSON Lines or lines of text").fill('{"typed": 1.0}');
  await editor.button("Use it").click();
  await editor.shows(".tree-line", ["typed number 100% 1.0"]);
  await editor.page.evaluate(() => navigator.clipboard.writeText('{"pasted":1} {"pasted":2}'));
  await editor.card("Input").press("Control+v");
  await editor.shows(".card", /^Input Pasted text 2 records/);
  await editor.page.reload();
  await editor.shows(".tree-line", ["pasted number 100% 1"]);
});

test("the end of what is held of a dropped file is never taken for its end", async (t) => {
  const editor = await edit(t, {});
  await drop(editor, "long.json", [
    ['{"a":1}\n', 1],
    [" ", 65 << 20],
  ]);
  await editor.shows(".banners", /only the first 64 MiB of a dropped file/);
});

test("input settings, from flags or the form, go into the manifest", async (t) => {
  const editor = await edit(t, { "a.txt": Buffer.from("caf\xe9\nnot json\n", "latin1") }, [
    "--encoding",
    "latin1",
    "a.txt",
  ]);
  await editor.shows(".banners", /The run stops here: a.txt:1/);
  await editor.field("format").selectOption("lines");
  await editor.shows(".tree-line", ['_raw string 100% "café"']);
  await editor.save();
  assert.equal(editor.read("pipeline.yaml"), "input: { encoding: windows-1252, format: lines }\nsteps: []\n");
});

test("a file of 2 GB opens by its first records, and the page says so", async (t) => {
  const editor = await edit(t, { "big.jsonl": '{"n":[1]}\n'.repeat(1000) }, ["big.jsonl"]);
  await editor.shows(".card", /^Input big.jsonl 1,000 records/);
  assert.deepEqual(await editor.texts(".results .pane-head > .badge"), []);
  // Reading on to the zeros would be an error.
  editor.write("big.jsonl", '{"n":[1]}\n'.repeat(100_000));
  truncateSync(join(editor.folder, "big.jsonl"), 2 ** 31);
  await editor.shows(".results .pane-head > .badge", ["Sample: first 1,000 records"]);
  await editor.page.getByLabel("Try at most").selectOption("10");
  await editor.shows(".card", ["Input big.jsonl first 10 records", "Output 10 records"]);
  assert.deepEqual(await editor.texts(".banners"), [""]);
});

test("one document that is too large is opened by its start, and offers its items", async (t) => {
  const start = `{"day":"mon","rows":[${'{"a":1.0,"b":"some text"},'.repeat(800_000)}`;
  const editor = await edit(t, { "big.json": start, "pipeline.yaml": "limits: {record_size: 20MB}\nsteps: []\n" }, [
    "big.json",
  ]);
  truncateSync(join(editor.folder, "big.json"), 2 ** 31);
  await editor.button(/^One row per item of rows/).click();
  await editor.shows(".tree-line", ['day string 100% "mon"', "a number 100% 1.0", 'b string 100% "some text"']);
  await editor.shows(".card", /^Input big.json first 1,000 records/);
});

test("a field offers the steps that fit it, filled in", async (t) => {
  const record = {
    a: [{ tags: [{ Key: "k", Value: 1 }], body: '{"x":[7]}', b64: btoa("some text in here") }],
    by: { 101: { v: [1] }, 102: { v: [2] }, 103: { v: [3] } },
  };
  const editor = await edit(t, { "in.jsonl": `${JSON.stringify(record)}\n`.repeat(2) }, ["in.jsonl"]);
  for (const [path, offer, steps, result] of [
    ["a", /^One record per item unroll/, "unroll", /"a": \{/],
    ["a[*].tags", /^Make an object/, "unroll to-object", /"tags": \{"k":1\}/],
    ["a[*].body", /^Parse its JSON/, "unroll parse-json", /"body": \{"x":\[7\]\}/],
    ["a[*].b64", /^Decode it/, "unroll decode", /"some text in here"/],
    ["by.*.v", /^One record per item/, "pivoter unroll", /"v": 1/],
  ]) {
    await editor.page.getByTitle(path, { exact: true }).click();
    await editor.button(offer).click();
    await editor.hasSteps(steps);
    await editor.shows(".after mark", result);
    await editor.button("Undo").click();
    await editor.hasSteps("");
  }
});

test("inside an `if`, an array offers a step that may stand there", async (t) => {
  const manifest = "- {type: if, condition: shop == 'pier', then: [{type: fields, remove: shop}]}";
  const editor = await edit(t, { "in.jsonl": ORDERS, "pipeline.yaml": manifest }, ["in.jsonl"]);
  await editor.card("fields").click();
  await editor.tab("Structure");
  await eventually(() => editor.texts(".tree .name"), ["id", "lines", "sku", "cost"]);
  await editor.page.getByTitle("lines", { exact: true }).click();
  await editor.button(/^One record per item/).click();
  await editor.hasSteps("if(fields split-record;)");
  await editor.shows(".card.end", /Output 4 records/);
});
