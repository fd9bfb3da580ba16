// Remembers how each value was spelt under each key, for the numbers that a plugin puts in objects of its own.

import { readWithNotes } from "./notes.js";

/** @typedef {{ value: number, text: string, raw: unknown }} Spelling */

// The characters of input that are remembered before all are forgotten.
const CAPACITY = 512 << 10;
// Of the records and numbers that are not in `known`, this many stand for the rest when they are forgotten.
const SAMPLE = 200;
const MOST_FORMS = 10_000;
const TRAILING_ZEROS = /\.0+$|(?<=\.\d*[1-9])0+$/;

export class Spellings {
  /** The values that have been spelt otherwise than JavaScript would. @type {Set<number>} */
  unusual = new Set();
  /**
   * Keys, values and spellings, in turn, that are not in `known` yet. Few plugins ever need them there.
   * @type {any[]}
   */
  seen = [];
  /** Likewise, records with only JavaScript's spellings. @type {string[]} */
  plainRecords = [];
  /**
   * By key and value. Null is JavaScript's own spelling, or more than one.
   * @type {Map<string, Map<number | string, Spelling | null>>}
   */
  known = new Map();
  size = 0;
  /** Once values have been forgotten, the forms of those that were null. @type {Set<string> | null} */
  forgottenForms = null;
  /** Whether the step holds no earlier record, so that the latest one decides for the numbers that it has. */
  trustsLatest = false;
  latestLine = "";
  /** Those of that line alone, made when needed. @type {Spellings | null} */
  latest = null;

  /** Called before each record is added, so that one record's numbers stay together. @param {string} line */
  makeRoom(line) {
    if (this.size >= CAPACITY) this.forget();
    this.size += line.length;
    this.latestLine = line;
    this.latest = null;
  }

  /** @param {string} line */
  addPlainRecord(line) {
    this.makeRoom(line);
    this.plainRecords.push(line);
  }

  /** @param {string} key @param {number} value */
  get(key, value) {
    if (this.trustsLatest) {
      if (!this.latest) readWithNotes(this.latestLine, (this.latest = new Spellings()));
      this.latest.catchUp();
      const own = this.latest.known.get(key)?.get(idOf(value));
      if (own !== undefined) return own;
    }
    this.catchUp();
    const spelling = this.known.get(key)?.get(idOf(value));
    const forgotten = this.forgottenForms;
    if (!spelling || !forgotten) return spelling;
    // The number at hand may be a forgotten one. So only zeros are added, and only where none went without them.
    const onlyAddsZeros = spelling.text.replace(TRAILING_ZEROS, "") === `${value}`;
    return onlyAddsZeros && forgotten.size < MOST_FORMS && !forgotten.has(formOf(key, value)) ? spelling : null;
  }

  forget() {
    this.plainRecords = this.plainRecords.slice(-SAMPLE);
    this.seen = this.seen.slice(-3 * SAMPLE);
    this.catchUp();
    const forms = (this.forgottenForms ??= new Set());
    this.known.forEach((values, key) => {
      values.forEach((spelling, id) => spelling || forms.size >= MOST_FORMS || forms.add(formOf(key, id)));
    });
    this.known.clear();
    this.unusual.clear();
    this.size = 0;
  }

  catchUp() {
    const { seen, plainRecords, known } = this;
    while (plainRecords.length > 0) addPlain("", JSON.parse(/** @type {string} */ (plainRecords.pop())), seen);
    for (let at = 0; at < seen.length; at += 3) {
      let values = known.get(seen[at]);
      if (!values) known.set(seen[at], (values = new Map()));
      const id = idOf(seen[at + 1]);
      const before = values.get(id);
      if (before === undefined) values.set(id, seen[at + 2]);
      else if (before && before.text !== seen[at + 2]?.text) values.set(id, null);
    }
    seen.length = 0;
  }
}

/** @param {string} key @param {any} value @param {unknown[]} seen */
function addPlain(key, value, seen) {
  if (typeof value === "number") seen.push(key, value, null);
  else if (typeof value === "object") {
    const isArray = Array.isArray(value);
    for (const inner in value)
      if (typeof value[inner] !== "string") addPlain(isArray ? key : inner, value[inner], seen);
  }
}

/** A `Map` takes -0 for 0. @param {number} value */
function idOf(value) {
  return value === 0 && 1 / value < 0 ? "-0" : value;
}

/** The count of decimals, and the start of the key. @param {string} key @param {number | string} id */
function formOf(key, id) {
  const text = Number.isInteger(id) ? "" : `${id}`;
  return `${text.length - text.indexOf(".")} ${key.slice(0, 64)}`;
}
