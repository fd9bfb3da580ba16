// Keeps records until `size` have come, and gives them out as the option `as` says.

import { wakeAfter } from "./unspool.js";

const shapes = {
  same: (records) => records,
  copy: (records) => records.map((record) => ({ ...record })),
  new: (records) => records.map((record) => ({ price: record.price })),
  *each(records) {
    for (const { n } of records) yield n === 0 ? new Map() : n;
  },
  list: (records) => [records.map((record) => record.n)],
};

export const schema = {
  properties: {
    as: { enum: Object.keys(shapes) },
    size: { type: "integer", default: 1e9 },
    clears: { type: "boolean", default: true },
  },
};

let kept = [];

export function* process(record, options) {
  if (record.now) return yield { price: record.price };
  if (kept.length === options.size) yield* flush(options);
  kept.push(record);
  if (record.wait) wakeAfter(record.wait);
}

export function* flush(options) {
  if (kept.length > 0) yield* shapes[options.as](kept);
  if (options.clears) kept = [];
}
