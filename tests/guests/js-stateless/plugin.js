// Does to each record what the option `do` says. tests/authoring_js.rs installs the two packages.

import oldStyle from "old-style";
import { check } from "new-style";

import { fail } from "./lib/helper.js";

const atImport = await Promise.resolve([Math.random(), crypto.randomUUID(), crypto.getRandomValues(new Uint32Array(2)).join(), Date.now()]);
const { random } = Math;

const copy = (value) => {
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return Object.assign(value, value.map(copy));
  return Object.keys(value).reduce((made, key) => Object.assign(made, { [key]: copy(value[key]) }), { ...value });
};

const deeds = {
  same: (record) => [record],
  copy: (record) => [copy(record)],
  // Each record has its own code, so that one component serves many cases.
  code: ({ code, r }) => [new Function("r", `return ${code}`)(r)],
  random: () => [...atImport, random()],
  helper: fail,
  module: () => check(),
  commonjs: () => oldStyle.check(),
};

export const schema = { properties: { do: { enum: Object.keys(deeds) } } };

export function process(record, options) {
  return deeds[options.do](record);
}
