import assert from "node:assert/strict";
import * as runner from "node:test";
import axe from "axe-core";
import { ORDERS, editors } from "./support.js";

const { test } = runner;
const edit = editors(runner);

const MANIFEST = `on_error: discard
steps:
  - {type: unroll, field: lines, keep_parent_fields: [id], index_field: n, comment: a row per line}
  - {type: if, condition: n > 0, then: {type: set, values: {a: 1 / 0}}, else: {type: flatten, disabled: true}}
`;

for (const colorScheme of ["light", "dark"]) {
  test(`every view has labelled controls and enough contrast, and fits a laptop, in ${colorScheme}`, async (t) => {
    const context = { colorScheme, viewport: { width: 1100, height: 700 } };
    const editor = await edit(t, { "in.jsonl": ORDERS, "pipeline.yaml": MANIFEST }, ["in.jsonl"], { context });
    await editor.page.evaluate(axe.source);
    const views = [
      [".tree .offers", () => editor.page.getByTitle("lines", { exact: true }).click()],
      ["[data-field=field]", () => editor.card("unroll").click()],
      [".after ins", () => editor.page.getByText("Settings of every step").click()],
      [".table td", () => editor.tab("Table")],
      [".pair", () => editor.card("set").click()],
      [".reason.failed", () => editor.tab("Failed and skipped")],
      ["[data-field=columns]", () => editor.card("Output").click()],
      [".yaml .key", () => editor.tab("YAML")],
      [".types li", () => editor.page.keyboard.press("Control+k")],
    ];
    for (const [selector, go] of views) {
      await go();
      await editor.page.locator(selector).first().waitFor();
      const { violations } = await editor.page.evaluate("axe.run({ runOnly: ['wcag2a', 'wcag2aa', 'wcag21aa'] })");
      assert.deepEqual(
        violations.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html} ${node.any[0]?.message}`)),
        [],
        selector,
      );
      assert.equal(await editor.page.evaluate(() => document.documentElement.scrollWidth), 1100);
    }
  });
}
