// Keeps what a parsed value loses: how its numbers were spelt, and the place of keys that look like integers.
//
// A number is a primitive and carries nothing. So its object or array gets notes, which follow it wherever it is moved.
// An object's notes are under a symbol, which a spread copies.

/** @import { Spelling, Spellings } from "./spellings.js" */
/** @typedef {{ numbers: Map<string | number, Spelling>, keys?: string[], items?: unknown[] }} Notes */

const { isArray } = Array;
const NOTES = Symbol("spellings");
/** @type {WeakMap<unknown[], Notes>} */
const arrayNotes = new WeakMap();

const INTEGER = /^-?\d+$/;
const INTEGER_KEY = /"\d+":/;
// The opening of each key that may be an integer, or that may start with the `#` that is put in front of those.
const KEY_TO_MARK = /[{,]"(?=[\d#\\])(?=(?:[^"\\]|\\.)*":)/g;

/** Has no visible field, so that to a library's deep comparison any two are equal. */
class Sealed {
  #notes;

  /** @param {Notes} notes */
  constructor(notes) {
    this.#notes = notes;
  }

  /** A library's deep copy makes one without the field. @param {Sealed} sealed */
  static open(sealed) {
    return #notes in sealed ? sealed.#notes : undefined;
  }
}

/** @param {any} holder @returns {Notes | undefined} */
function notesOf(holder) {
  return isArray(holder) ? arrayNotes.get(holder) : holder[NOTES] && Sealed.open(holder[NOTES]);
}

/** @param {any} holder @returns {Notes} */
function addNotes(holder) {
  const notes = { numbers: new Map() };
  if (isArray(holder)) arrayNotes.set(holder, notes);
  else holder[NOTES] = new Sealed(notes);
  return notes;
}

/** @param {string} line @param {Spellings} spellings */
export function readWithNotes(line, spellings) {
  spellings.makeRoom(line);
  const { seen, unusual } = spellings;
  const hasMarks = INTEGER_KEY.test(line);
  /** @type {unknown} */
  let lastHolder;
  /** @type {Notes} */
  let notes;
  return JSON.parse(hasMarks ? line.replace(KEY_TO_MARK, "$&#") : line, function (slot, value, context) {
    if (typeof value === "string") return value;
    const key = hasMarks ? unmarked(slot) : slot;
    if (typeof value === "number") {
      const text = /** @type {string} */ (context.source);
      if (text.length > 15 && !Number.isSafeInteger(value) && INTEGER.test(text)) return BigInt(text);
      let spelling = null;
      if (text !== "" + value) {
        spelling = { value, text, raw: JSON.rawJSON(text) };
        if (this !== lastHolder) notes = notesOf((lastHolder = this)) ?? addNotes(this);
        notes.numbers.set(isArray(this) ? +key : key, spelling);
        unusual.add(value);
      }
      if (!isArray(this)) seen.push(key, value, spelling);
    } else if (isArray(value)) {
      if (!isArray(this)) addItems(value, key, seen);
    } else if (hasMarks && value && typeof value === "object") return withoutMarks(value);
    return value;
  });
}

/** An array's key counts as that of its items. @param {unknown[]} array @param {string} key @param {unknown[]} seen */
function addItems(array, key, seen) {
  const notes = arrayNotes.get(array);
  if (notes) notes.items = array.slice();
  for (let at = 0; at < array.length; at++) {
    const item = array[at];
    if (typeof item === "number") seen.push(key, item, notes?.numbers.get(at) ?? null);
    else if (isArray(item)) addItems(item, key, seen);
  }
}

/** @param {string} key */
function unmarked(key) {
  return key[0] === "#" ? key.slice(1) : key;
}

/** @param {Record<string, unknown>} marked */
function withoutMarks(marked) {
  const keys = Object.keys(marked).map(unmarked);
  const object = Object.fromEntries(Object.values(marked).map((value, at) => [keys[at], value]));
  const numbers = notesOf(marked)?.numbers;
  if (Object.keys(object).some((key, at) => key !== keys[at]))
    Object.assign(addNotes(object), { keys }, numbers && { numbers });
  else if (numbers) addNotes(object).numbers = numbers;
  return object;
}

/**
 * What to give `JSON.stringify` for a value. Whatever has to change is copied.
 * Throws at a number that JSON cannot hold.
 * @param {any} value
 * @param {string} key
 * @param {Spellings | null} spellings
 * @returns {unknown}
 */
export function respell(value, key, spellings) {
  const holder = typeof value?.toJSON === "function" ? value.toJSON(key) : value;
  if (typeof holder === "number") {
    const spelling = spellings?.get(key, holder);
    if (spelling) return spelling.raw;
    if (holder - holder !== 0)
      throw new RangeError(`JSON cannot hold ${holder}${key && `, which is under \`${key}\``}`);
  }
  if (typeof holder !== "object" || holder === null) return holder;

  const keys = isArray(holder) ? null : Object.keys(holder);
  let notes = spellings && notesOf(holder);
  if (notes?.items && !hasSameNumbers(holder, notes.items)) notes = null;
  let result = holder;
  for (let at = 0, count = (keys ?? holder).length; at < count; at++) {
    const slot = keys ? keys[at] : at;
    const inner = holder[slot];
    let written;
    if (typeof inner === "number") {
      const noted = notes?.numbers.get(slot);
      if (noted && noted.value === inner && (inner !== 0 || Object.is(noted.value, inner))) written = noted.raw;
      else if (inner - inner === 0 && !spellings?.unusual.has(inner)) continue;
    } else if (typeof inner !== "object" || inner === null) continue;
    written ??= respell(inner, keys ? keys[at] : key, spellings);
    if (written === inner) continue;
    if (result === holder) result = keys ? { ...holder } : holder.slice();
    result[slot] = written;
  }
  const order = keys && notes?.keys && inOrder(keys, notes.keys);
  return order ? new Proxy({ ...result }, { ownKeys: () => order }) : result;
}

/**
 * Once items have moved, equal values with different spellings cannot be told apart.
 * @param {unknown[]} array
 * @param {unknown[]} items
 */
function hasSameNumbers(array, items) {
  for (let at = 0; at < items.length; at++) {
    if (array[at] !== items[at] && (typeof items[at] === "number" || at >= array.length)) return false;
  }
  return true;
}

/**
 * The keys that were read, in their order. New ones follow, unless the plugin put them first.
 * @param {string[]} keys
 * @param {string[]} read
 */
function inOrder(keys, read) {
  const [present, known] = [new Set(keys), new Set(read)];
  const firstKnown = keys.findIndex((key) => known.has(key) && !INTEGER.test(key));
  const first = keys.slice(0, Math.max(firstKnown, 0)).filter((key) => !INTEGER.test(key));
  return [...new Set([...first, ...read.filter((key) => present.has(key)), ...keys])];
}
