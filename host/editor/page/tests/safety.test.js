import assert from "node:assert/strict";
import { request } from "node:http";
import * as runner from "node:test";
import { Editor, editors, eventually, file } from "./support.js";

const { test } = runner;
const edit = editors(runner);

function ask(url, headers = {}, body = undefined) {
  return new Promise((resolve, reject) => {
    const options =
      body === undefined
        ? { headers }
        : { method: "POST", headers: { "content-type": "application/json", ...headers } };
    const asking = request(url, options, async (response) =>
      resolve({ status: response.statusCode, headers: response.headers, text: (await response.toArray()).join("") }),
    );
    asking.on("error", reject).end(JSON.stringify(body));
  });
}

async function start(t, files, args) {
  const editor = new Editor(files);
  t.after(() => editor.close());
  return editor.start(args);
}

test("it listens only on loopback", async (t) => {
  const editor = await start(t, {}, ["--no-open"]);
  assert.match(editor.url, /^http:\/\/127\.0\.0\.1:\d+\/[0-9a-f]{32}\/$/);
  const refused = editor.shell("unspool edit --no-open --listen 0.0.0.0:0");
  assert.deepEqual([refused.status, /only on loopback/.test(refused.stderr)], [2, true]);
  assert.notEqual(
    new URL((await start(t, {}, ["--no-open", "--listen", "127.0.0.1:0"])).url).pathname,
    new URL(editor.url).pathname,
  );
});

test("it refuses a request without the token, or from another host or origin", async (t) => {
  const editor = await start(t, {}, ["--no-open"]);
  const [{ origin, port }, save] = [new URL(editor.url), { text: "[]", replaces: "" }];
  for (const [url, headers] of [
    [`${origin}/api/save`],
    [`${origin}/${"0".repeat(32)}/api/save`],
    [`${origin}//api/save`],
    [`${editor.url}api/save`, { host: `example.test:${port}` }],
    [`${editor.url}api/save`, { origin: "http://example.test" }],
    [`${editor.url}api/save`, { origin: "http://127.0.0.1:1" }],
    [`${editor.url}api/save`, { origin: "null" }],
  ]) {
    assert.equal((await ask(url, headers, save)).status, 403, JSON.stringify([url, headers]));
  }
  assert.deepEqual([(await ask(`${origin}/`)).status, editor.names()], [403, []]);
  assert.equal(
    (await ask(`${editor.url}api/save`, { host: `localhost:${port}`, origin: `http://localhost:${port}` }, save))
      .status,
    200,
  );
  assert.equal(editor.read("pipeline.yaml"), "[]");
});

test("the browser is opened with an address that works once, and not with the token", async (t) => {
  const editor = new Editor();
  t.after(() => editor.close());
  editor.write("bin/xdg-open", '#!/bin/sh\necho "$1" >opened\n', 0o755);
  await editor.start([]);
  await eventually(() => editor.read("opened"), /^http.*\n/);
  const once = editor.read("opened").trim();
  assert.notEqual(once, editor.url);
  assert.equal((await ask(once)).headers.location, new URL(editor.url).pathname);
  assert.equal((await ask(once)).status, 403);
});

test("the page reads no plugin but those given at the start, and a preview writes no file", async (t) => {
  const plugin = file("host/engine/builtins/flatten.wasm");
  const files = {
    "given.wasm": plugin,
    "other.wasm": plugin,
    "in.jsonl": "{}\nbad\n",
    "pipeline.yaml": "- {type: given.wasm, disabled: true}",
  };
  const editor = await start(t, files, ["--no-open", "in.jsonl"]);
  const draft = (text) => ({
    text,
    source: { kind: "samples" },
    records: 10,
    chosen: { kind: "output" },
    replaces: "",
    format: "csv",
    name: "case",
    place: ["steps", 1],
  });
  const call = async (name, text) => (await ask(`${editor.url}api/${name}`, {}, draft(text))).text;
  assert.match(
    await call("preview", "{dead_letter: failed.jsonl, output: {format: csv}, steps: {type: given.wasm}}"),
    /"problems":\[\].*"written":1/,
  );
  for (const text of [
    "- type: other.wasm",
    "- type: ./absent.wasm",
    "{plugins: {given: {path: in.jsonl, sha256: '0'}}, steps: {type: given}}",
  ]) {
    for (const name of ["preview", "types", "structure", "result", "case", "save"]) {
      assert.match(
        await call(name, text),
        /is not one of the plugins that were given at the start/,
        `${name}: ${text}`,
      );
    }
  }
  assert.deepEqual(editor.names(), Object.keys(files).sort());
  assert.equal((await ask(`${editor.url}in.jsonl`)).status, 404);
});

test("text from records, manifests and file names stays text, under a strict policy", async (t) => {
  const markup = '<img src=x onerror="document.title=1"><script>document.title=1</script>';
  const files = {
    "<b>.jsonl": `${JSON.stringify({ [markup]: markup, a: markup, turn: "a\u202eb" })}\n${markup}\n`,
    "pipeline.yaml": JSON.stringify({
      on_error: "discard",
      steps: [{ type: "unroll", field: "a", id: markup, comment: markup }],
    }),
  };
  const editor = await edit(t, files, ["<b>.jsonl"]);
  await editor.shows(".comment", [markup]);
  for (const tab of ["Structure", "Table", "Records"]) {
    await editor.tab(tab);
    await editor.shows(".results .pane-body", /<img src=x.*a\\u202eb/);
  }
  await editor.card("unroll").click();
  await editor.tab("Failed and skipped");
  await editor.shows(".tallies", /<script>/);
  assert.equal(await editor.page.locator("main :is(img:not(.cm-widgetBuffer), script)").count(), 0);
  assert.match(
    (await ask(editor.url)).headers["content-security-policy"],
    /^default-src 'none'; script-src 'self'; style-src 'self' 'nonce-\w+';/,
  );
  await assert.rejects(
    editor.page.evaluate((markup) => (document.body.innerHTML = markup), markup),
    /TrustedHTML/,
  );
  editor.complaints = editor.complaints.filter((complaint) => !complaint.includes("TrustedHTML"));
});
