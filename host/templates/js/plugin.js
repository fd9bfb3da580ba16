// One record per word of a string.

import { Reject } from "./unspool.js";

export const schema = {
  properties: {
    field: { type: "string", description: "The top-level key of the string to split." },
    min_length: { type: "integer", description: "Shorter words are left out.", default: 0 },
  },
  required: ["field"],
};

/**
 * @param {Record<string, unknown>} record
 * @param {{ field: string, min_length: number }} options
 * @returns {Iterable<Record<string, unknown>>}
 */
export function* process(record, options) {
  const text = record[options.field];
  if (typeof text !== "string") throw new Reject(`\`${options.field}\` is not a string`);
  for (const word of text.match(/\S+/g) ?? []) {
    if ([...word].length >= options.min_length) yield { ...record, [options.field]: word };
  }
}
