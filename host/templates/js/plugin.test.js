import assert from "node:assert/strict";
import { test } from "node:test";

import { process } from "./plugin.js";

test("leaves out short words", () => {
  const made = process({ id: 1, text: "a fine day" }, { field: "text", min_length: 2 });
  assert.deepEqual([...made], [{ id: 1, text: "fine" }, { id: 1, text: "day" }]);
});
