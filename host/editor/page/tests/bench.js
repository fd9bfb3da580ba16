// Times the editor as a user meets it. `UNSPOOL` names a release binary.

import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { Editor, launch } from "./support.js";

const RUNS = 30;

const browser = await launch();
const event = (n) => ({
  at: 1_700_000_000 + n,
  user: `user-${(n * 7919) % 10_007}`,
  action: ["view", "buy", "leave"][n % 3],
});
const record = (n, events) =>
  JSON.stringify({
    id: n,
    site: { region: "eu", rack: n % 40 },
    events: Array.from({ length: events }, (_, at) => event(n + at)),
  });
const lines = (count, events) => Array.from({ length: count }, (_, n) => `${record(n, events)}\n`).join("");

const MANIFEST = `
- {type: unroll, field: events, into: ., keep_parent_fields: true, index_field: n}
- {type: flatten}
- {type: set, field: bought, value: action == "buy"}
- {type: fields, remove: at}
`;

async function withEditor(data, work) {
  const editor = new Editor({ "in.jsonl": data, "pipeline.yaml": MANIFEST });
  await work(editor, async () => (await editor.start(["--no-open", "in.jsonl"])).open(browser));
  await editor.close();
}

function report(name, times) {
  times.sort((a, b) => a - b);
  console.log(`| ${name} | ${times[times.length >> 1].toFixed(0)} | ${times.at(-1).toFixed(0)} |`);
}

/** From each key's event to the end of the frame that shows its result; and the longest wait for any frame. */
async function typeAndTime(editor, tab) {
  const { page } = editor;
  await editor.card("unroll").click();
  await editor.tab(tab);
  await editor.field("index_field").press("End");
  await page.evaluate(() => {
    Object.assign(window, { times: [], gaps: [], name: "n" });
    let [pressed, last] = [undefined, performance.now()];
    addEventListener("keydown", (event) => ([pressed, window.name] = [event.timeStamp, window.name + event.key]), true);
    requestAnimationFrame(function frame(now) {
      window.gaps.push(now - last);
      last = now;
      const start = pressed;
      if (start && document.querySelector(".results .pane-body").textContent.includes(window.name)) {
        pressed = undefined;
        setTimeout(() => window.times.push(performance.now() - start));
      }
      requestAnimationFrame(frame);
    });
  });
  for (let run = 1; run <= RUNS; run++) {
    await page.keyboard.press("x");
    await page.waitForFunction((run) => window.times.length === run, run, { polling: 200 });
  }
  return page.evaluate(() => ({ times: window.times, gaps: window.gaps }));
}

console.log("| Measure | Median, ms | Worst, ms |\n|---|--:|--:|");
for (const [name, data] of [
  ["1,000 records of ten items", lines(1000, 10)],
  ["one record of 100,000 items", lines(1, 100_000)],
]) {
  for (const tab of ["Records", "Table"]) {
    await withEditor(data, async (editor, open) => {
      const { times, gaps } = await typeAndTime(await open(), tab);
      report(`A key to its result: ${name}, ${tab}`, times);
      report("Between frames meanwhile", gaps);
    });
  }
}

await withEditor("", async (editor, open) => {
  const part = lines(100_000, 10);
  for (let size = 0; size < 2e9; size += part.length) appendFileSync(join(editor.folder, "in.jsonl"), part);
  const times = [];
  for (let run = 0; run < 5; run++) {
    await editor.context?.close();
    editor.process?.kill();
    const start = performance.now();
    await (await open()).shows(".card.end", /Output 10,000 records/);
    times.push(performance.now() - start);
  }
  report("From the command to the first result, for 2 GB, in a new tab", times);
});
await browser.close();
