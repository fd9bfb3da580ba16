// Names the browser, system and device of a User-Agent header.

import Bowser from "bowser";

import { Reject, count } from "./unspool.js";

export const schema = {
  properties: {
    field: { type: "string", default: "user_agent", description: "The top-level key of the header." },
    into: { type: "string", default: "client", description: "The top-level key of the result." },
  },
};

// Real headers are shorter, and the parser's time grows faster than the length.
const LONGEST = 1024;

/**
 * @param {Record<string, unknown>} record
 * @param {{ field: string, into: string }} options
 */
export function process(record, { field, into }) {
  const header = record[field] ?? "";
  if (typeof header !== "string") throw new Reject(`\`${field}\` is not a string`);
  if (header === "") return [record];
  const { browser, os, platform } = Bowser.parse(header.slice(0, LONGEST));
  if (!browser.name) count("unknown browsers");
  const client = {
    browser: browser.name || null,
    version: browser.version || null,
    system: os.name ?? null,
    device: platform.type ?? null,
  };
  return [{ ...record, [into]: client }];
}
