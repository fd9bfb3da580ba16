// Takes the manual's picture.

import { join } from "node:path";
import { Editor, launch, repository } from "./support.js";

const MANIFEST = `steps:
  - { type: to-object, field: tags }
  - { type: parse-json, field: delivery }
  - { type: unroll, field: lines, into: ., keep_parent_fields: [order, tags], comment: A row for each line }
  - type: if
    condition: quantity >= 100
    then: [{ type: set, field: bulk, value: true }]
`;

const browser = await launch();
const editor = await new Editor({ "orders.yaml": MANIFEST }).start(["--no-open", "-m", "orders.yaml"]);
await editor.open(browser, { viewport: { width: 1400, height: 840 }, deviceScaleFactor: 1.5 });
await editor.card("unroll").click();
await editor.shows(".after ins", /nut-m6/);
await editor.field("into").waitFor();
await editor.page.screenshot({ path: join(repository, "docs/editor.png") });
await editor.close();
await browser.close();
