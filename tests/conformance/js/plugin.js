// The plugin of the conformance suite: see ../rust/src/lib.rs.

import { Reject, Skip, count, hold, wakeAfter, wakeAt } from "./unspool.js";

const file = { type: "string", "x-file": true };

export const schema = {
  properties: {
    text: { ...file, description: "A text file." },
    list: { type: "array", items: file, default: [], description: "Any files." },
    map: { type: "object", additionalProperties: file, default: {}, description: "Any files, by name." },
    refuse: { type: "string", description: "Refuse the options, with this as the reason." },
  },
};
export const state = "stream";

const kept = [];
const seconds = () => Math.floor(Date.now() / 1000);

export function configure({ refuse }) {
  if (refuse !== undefined) throw new Reject(refuse);
}

export function* process(record, { text, list, map }) {
  const { do: deed, name = "", n = 0 } = record;
  switch (deed) {
    case "copies":
      for (let copy = 0; copy < n; copy++) yield copy;
      return;
    case "reject":
      yield record;
      throw new Reject(name);
    case "skip":
      throw new Skip(name);
    case "keep":
      if (n >= 100) yield* flush();
      if (kept.length === 0) hold();
      kept.push(n);
      return;
    case "files":
      return yield {
        text: text?.text() ?? null,
        sizes: [...list, ...Object.values(map)].map(({ bytes }) => bytes.length),
      };
    case "now":
      return yield seconds();
    case "random":
      return yield Array.from({ length: 16 }, () => Math.floor(Math.random() * 16).toString(16)).join("");
    case "wake":
      wakeAfter(n);
      break;
    case "cancel":
      wakeAt(null);
      break;
    case "count":
      count(name, n);
  }
  yield record;
}

export function* flush() {
  if (kept.length > 0) yield { kept: kept.splice(0) };
}

export function* wake() {
  yield* flush();
  yield { woke: seconds() };
}
