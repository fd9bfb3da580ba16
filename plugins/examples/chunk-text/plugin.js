// One record per overlapping run of words, as embedding models want them.

import { Reject } from "./unspool.js";

/** @typedef {{ field: string, words: number, overlap: number }} Options */

export const schema = {
  properties: {
    field: { type: "string", description: "The top-level key of the text." },
    words: { type: "integer", minimum: 1, default: 200, description: "The most words in a chunk." },
    overlap: { type: "integer", minimum: 0, default: 20, description: "How many of them end the chunk before." },
  },
  required: ["field"],
};

/** @param {Options} options */
export function configure({ words, overlap }) {
  if (overlap >= words) throw new Reject("`overlap` must be less than `words`");
}

/**
 * @param {Record<string, any>} record
 * @param {Options} options
 * @returns {Iterable<Record<string, any>>}
 */
export function* process(record, { field, words, overlap }) {
  const all = record[field].match(/\S+\s*/g) ?? [];
  for (let start = 0, chunk = 0; start < all.length; start += words - overlap, chunk++) {
    yield { ...record, [field]: all.slice(start, start + words).join("").trimEnd(), chunk };
    if (start + words >= all.length) break;
  }
}
