// Restores the commonest spellings by replacing text, without visiting any value.
//
// Split at its quotes, `{"price":1.50,"sizes":[1.0]}` has the pieces `price` and `:1.50,`, and `sizes` and `:[1.0]}`.
// A patch is a key with such a piece, as it was read and as JavaScript writes it. Patches only add trailing zeros,
// which never changes a value, to a number or in a flat array of numbers.

/**
 * @typedef {object} Patch
 * @property {string} key
 * @property {string} plain The piece as JavaScript writes it.
 * @property {string} spelt The piece as it was read.
 * @property {string} array If it holds an array, that part of `plain`.
 * @property {Map<string, string> | null} numbers From JavaScript's text to the record's, for all under the key.
 *   Made when needed.
 */

// Each key is searched for in every record that is written.
const MOST_KEYS = 32;
// A piece that starts so is inside a string.
const KEY = /^[^\\:,{}[\]][^\\]*$/;
const PATCHABLE = /^:(?:[-.\d]+|\[[-.\d,]+\])[\]}]*(?:,\{?)?$/;
// Negative zero, and numbers that JavaScript writes with other digits or with an exponent.
const NOT_ONLY_ZEROS = /-0[.0]*[,\]}]|\.000000\d*[1-9]|[\d.]{17}/;
const LEADING_NUMBER = /:-?[\d.]+(?=[,}])/y;
const NUMBER = /-?\d[-+.\deE]*/g;
const STRING_OR_FLAT_ARRAY = /"[^"\\]*(?:\\.[^"\\]*)*"|\[[-.\d,]+\]/g;

/**
 * What turns `plain` into `line`, apart from escapes; or null if patches cannot.
 * @param {string} plain
 * @param {string} line
 * @param {boolean} mayPatch
 */
export function findPatches(plain, line, mayPatch) {
  if (!mayPatch && !line.includes("\\")) return null;
  const plains = plain.split('"');
  const spelts = line.split('"');
  if (plains.length !== spelts.length) return null;
  /** @type {Patch[]} */
  const patches = [];
  /** @type {string[]} */
  const keys = [];
  for (let at = 0, count = plains.length; at < count; at++) {
    const spelt = spelts[at];
    if (spelt === plains[at] || spelt.includes("\\")) continue;
    if (!mayPatch || at < 2 || !PATCHABLE.test(spelt) || !onlyAddsZeros(plains[at], spelt)) return null;
    const key = plains[at - 1];
    const array = spelt[1] === "[" ? plains[at].substring(1, plains[at].indexOf("]") + 1) : "";
    // An array is known by its text, so no other may have the same.
    if (!isKey(plains, at - 1) || (array && plain.indexOf(array) !== plain.lastIndexOf(array))) return null;
    if (keys.includes(key)) {
      if (array) return null;
      continue;
    }
    if (!KEY.test(key) || keys.push(key) > MOST_KEYS) return null;
    /** @type {Patch} */
    const patch = (patches[patches.length] = { key, plain: plains[at], spelt, array, numbers: null });
    if (plains.indexOf(key) === plains.lastIndexOf(key)) continue;
    patch.numbers = new Map();
    for (let other = plains.indexOf(key); other >= 0; other = plains.indexOf(key, other + 1)) {
      if (!isKey(plains, other)) continue;
      const value = plains[other + 1];
      if ((value[1] === "[" && !PATCHABLE.test(value)) || !addNumbers(patch.numbers, value, spelts[other + 1]))
        return null;
    }
  }
  return patches;
}

/** @param {Patch[]} patches @param {string} text */
export function applyPatches(patches, text) {
  const pieces = text.split('"');
  /** @type {Map<string, string> | undefined} */
  let movedArrays;
  for (let next = 0; next < patches.length; next++) {
    const patch = patches[next];
    const key = patch.key;
    for (let at = pieces.indexOf(key); at >= 0; at = pieces.indexOf(key, at + 1)) {
      if (isKey(pieces, at))
        pieces[at + 1] = pieces[at + 1] === patch.plain ? patch.spelt : respelt(pieces[at + 1], patch);
    }
  }
  const patched = pieces.join('"');
  for (let next = 0; next < patches.length; next++) {
    const patch = patches[next];
    if (patch.array && patched.includes(patch.array)) (movedArrays ??= new Map()).set(patch.array, spelling(patch));
  }
  return movedArrays ? patched.replace(STRING_OR_FLAT_ARRAY, (found) => movedArrays.get(found) ?? found) : patched;
}

/** Whether the piece is a whole key, given that it is inside a string. @param {string[]} pieces @param {number} at */
function isKey(pieces, at) {
  const before = pieces[at - 1];
  return pieces[at + 1][0] === ":" && before[before.length - 1] !== "\\";
}

/** @param {string} plain @param {string} spelt */
function onlyAddsZeros(plain, spelt) {
  // A short number is past suspicion unless it is zero or nearly.
  return (
    (spelt.length < 18 && plain[1] !== "0" && spelt[1] !== "[" && !plain.includes("e")) || !NOT_ONLY_ZEROS.test(spelt)
  );
}

/** The array as it was read. @param {Patch} patch */
function spelling({ spelt }) {
  return spelt.substring(1, spelt.indexOf("]") + 1);
}

/**
 * Returns false if a value has two spellings; it then keeps JavaScript's.
 * @param {Map<string, string>} numbers
 * @param {string} plain
 * @param {string} spelt
 */
function addNumbers(numbers, plain, spelt) {
  const plains = numbersIn(plain);
  const spelts = plain === spelt ? plains : numbersIn(spelt);
  let isClear = true;
  for (let at = 0; at < plains.length; at++) {
    const agrees = (numbers.get(plains[at]) ?? spelts[at]) === spelts[at];
    numbers.set(plains[at], agrees ? spelts[at] : plains[at]);
    isClear &&= agrees;
  }
  return isClear;
}

/** The number or flat array that a piece starts with. @param {string} piece */
function numbersIn(piece) {
  if (piece[1] === "[") return piece.substring(2, piece.indexOf("]")).split(",");
  LEADING_NUMBER.lastIndex = 0;
  return LEADING_NUMBER.test(piece) ? [piece.substring(1, LEADING_NUMBER.lastIndex)] : [];
}

/**
 * A piece under the patch's key, with the numbers of its value spelt as they were read.
 * @param {string} piece
 * @param {Patch} patch
 */
function respelt(piece, patch) {
  if (!patch.numbers) addNumbers((patch.numbers = new Map()), patch.plain, patch.spelt);
  const numbers = patch.numbers;
  if (piece[1] !== "[") {
    const number = numbersIn(piece)[0];
    const spelt = numbers.get(number);
    return spelt && spelt !== number ? piece.replace(number, spelt) : piece;
  }
  if (patch.array && piece.startsWith(patch.array, 1)) return piece.replace(patch.array, spelling(patch));
  const end = piece.includes("}") ? piece.indexOf("}") : piece.length;
  return piece.substring(0, end).replace(NUMBER, (number) => numbers.get(number) ?? number) + piece.substring(end);
}
