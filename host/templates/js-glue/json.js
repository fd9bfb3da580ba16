// Reads and writes records, keeping each number's value and spelling.
//
// The engine is an interpreter, and its own `parse` and `stringify` are several times as fast as any code that visits
// each value. So a record takes the cheapest way that is exact for it: those two alone, patches, or notes.

import { readWithNotes, respell } from "./notes.js";
import { applyPatches, findPatches } from "./patches.js";
import { Spellings } from "./spellings.js";

const { parse, stringify, rawJSON } = JSON;

// Written out, the digits are found ten times as fast as by `\d{16}`.
const MANY_DIGITS = /\d\d\d\d\d\d\d\d\d\d\d\d\d\d\d\d/;
const LONG_INTEGER = /[-:,[]\d\d\d\d\d\d\d\d\d\d\d\d\d\d\d\d(?:\d+|(?<=9.{15}))(?![.\deE])/;
const LONG_INTEGERS = new RegExp(LONG_INTEGER, "g");
// A fraction or an exponent, a key that may be an integer, or negative zero.
const MAY_BE_RESPELT = /\d[.eE][-+.\deE]*[,\]}\n]|\d":|-0[,\]}\n]/;

/** The current record's. @type {import("./patches.js").Patch[] | null} */
let patches = null;
/** The current record's, if it has notes; in a stateful step, those of earlier records too. @type {Spellings | null} */
let spellings = null;
/** @type {Spellings | null} */
let history = null;
let mayHaveBigInts = true;

// On the prototype, so that the plugin's own `JSON.stringify(record)` works too.
Object.defineProperty(BigInt.prototype, "toJSON", {
  value() {
    return rawJSON(`${this}`);
  },
  writable: true,
  configurable: true,
});

// `stringify` would make `{}` of these. Outside a record they are left alone, for the sake of libraries.
let isWriting = false;
for (const kind of [Promise, Map, Set]) {
  Object.defineProperty(kind.prototype, "toJSON", {
    get: () => (isWriting ? () => refuse(`hold a ${kind.name}`) : undefined),
    set(value) {
      Object.defineProperty(this, "toJSON", { value, writable: true, configurable: true });
    },
    configurable: true,
  });
}

/** From now on, a record may be written after later ones have been read. */
export function rememberSpellings() {
  patches = spellings = null;
  history = new Spellings();
}

/** @param {boolean} holdsNothing Whether all that is written next is made of the latest record. */
export function trustLatest(holdsNothing) {
  if (history) history.trustsLatest = holdsNothing;
}

/**
 * The cheapest function that reads each of these records exactly.
 * @param {string} text Lines of JSON.
 * @returns {(line: string) => any}
 */
export function readerFor(text) {
  const hasManyDigits = MANY_DIGITS.test(text);
  mayHaveBigInts = hasManyDigits && LONG_INTEGER.test(text);
  if (hasManyDigits || history || MAY_BE_RESPELT.test(text)) return read;
  patches = spellings = null;
  return parse;
}

/** @param {string} line */
function read(line) {
  const record = parse(line);
  const isScalar = typeof record !== "object";
  const hasBigInts =
    mayHaveBigInts &&
    !isScalar &&
    LONG_INTEGER.test(line) &&
    addBigInts(record, line.match(LONG_INTEGERS) ?? [], 0) > 0;
  const plain = stringify(record);
  patches = null;
  if (!history) spellings = null;
  if (plain !== line || isScalar) {
    // Only the comparison shows that each BigInt got its own digits.
    const found = hasBigInts || isScalar ? null : findPatches(plain, line, history === null);
    if (!found) return readWithNotes(line, (spellings = history ?? new Spellings()));
    if (found.length > 0) patches = found;
  }
  history?.addPlainRecord(line);
  return record;
}

/**
 * Makes BigInts of the numbers that `found` spells, in order. Returns how many are done.
 * @param {any} holder
 * @param {string[]} found Each with the character before its digits.
 * @param {number} done
 */
function addBigInts(holder, found, done) {
  for (const key in holder) {
    const value = holder[key];
    if (typeof value === "object") done = addBigInts(value, found, done);
    else if (typeof value === "number" && (value > 9007199254740991 || value < -9007199254740991)) {
      const digits = BigInt(found[done++].slice(1));
      holder[key] = value < 0 ? -digits : digits;
    }
    if (done === found.length) break;
  }
  return done;
}

/** @param {unknown} record @returns {string} */
export function write(record) {
  isWriting = true;
  try {
    const text = stringify(spellings ? respell(record, "", spellings) : record) ?? refuse(`be ${typeof record}`);
    if (spellings) return text;
    // NaN and the infinities become null, and `respell` refuses them.
    if (text.includes("null")) respell(record, "", null);
    return patches ? applyPatches(patches, text) : text;
  } finally {
    isWriting = false;
  }
}

/** @param {string} what @returns {never} */
function refuse(what) {
  throw new TypeError(`a record cannot ${what}`);
}
