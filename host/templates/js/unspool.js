// What a plugin imports. It works in Node.js too, for unit tests; `unspool plugin build` uses its own copy.
//
// plugin.js exports `process(record, options)`, which yields records. It may also export:
//
// - `schema`, a JSON Schema of its options, whose defaults are filled in. `"x-file": true` makes one a `File`.
// - `configure(options)`, which may throw to refuse the manifest, or return other options to use.
// - `flush(options)`, which yields what is still held.
// - `wake(options)`, which yields what is due when the timer fires. Without it the timer calls `flush`.
// - `state = "stream"`, or `"message"` if each request or message may start with no state.
// - `keepsOrder = false`, if it only sums up at the end, so that other records may overtake what it holds.
// - `everyRecord = true`, to refuse a `filter` or a place in an `if`.
//
// Exporting `flush`, `wake` or `state` makes the step stateful.
//
// An integer past 2^53 arrives as a BigInt. A number that comes out unchanged under its key keeps its spelling.

/** Throw it to fail the record, with a reason. Any other error does too, with its line. */
export class Reject extends Error {
  name = "Reject";
}

/** Throw it to say why a record makes no output. Reasons are counted, so keep data out of them. */
export class Skip extends Error {
  name = "Skip";
}

/** The file that an option names. */
export class File {
  /** @param {Uint8Array | string} contents */
  constructor(contents) {
    this.bytes = typeof contents === "string" ? new TextEncoder().encode(contents) : contents;
  }

  /** The text, as UTF-8 or in the encoding that a byte order mark gives, without the mark. */
  text() {
    const mark = (this.bytes[0] << 8) | this.bytes[1];
    const encoding = mark === 0xfffe ? "utf-16le" : mark === 0xfeff ? "utf-16be" : "utf-8";
    try {
      return new TextDecoder(encoding, { fatal: true }).decode(this.bytes);
    } catch {
      throw new TypeError(`the file is not valid ${encoding.toUpperCase()}`);
    }
  }
}

/** What the functions below have asked for, until the host takes it. A unit test can read it. */
export const requests = {
  /** @type {Map<string, bigint | number>} */
  counts: new Map(),
  /** Milliseconds since 1970, or null to cancel. @type {number | null | undefined} */
  wakeTime: undefined,
  hold: false,
};

/**
 * Adds to a counter of the step, which `--stats` and `/metrics` show.
 * @param {string} name
 * @param {number | bigint} amount
 */
export function count(name, amount = 1) {
  if (typeof name !== "string") throw new TypeError("a counter's name must be a string");
  if (amount < 0 || !(Number.isInteger(amount) || typeof amount === "bigint")) {
    throw new RangeError(`a counter grows by a whole number, not by ${amount}`);
  }
  const before = requests.counts.get(name) ?? 0;
  const sum = Number(before) + Number(amount);
  requests.counts.set(name, Number.isSafeInteger(sum) ? sum : BigInt(before) + BigInt(amount));
}

/** Sets the step's one timer, which fires once; `null` cancels it. @param {Date | null} time */
export function wakeAt(time) {
  if (time !== null && !(time instanceof Date && Number.isFinite(time.getTime()))) {
    throw new TypeError("`wakeAt` takes a valid Date, or null");
  }
  requests.wakeTime = time && time.getTime();
}

/** Sets the timer to fire this long from now. @param {number} milliseconds */
export function wakeAfter(milliseconds) {
  if (!Number.isFinite(milliseconds)) throw new TypeError("`wakeAfter` takes a number of milliseconds");
  wakeAt(new Date(Date.now() + Math.ceil(milliseconds)));
}

/** Says that the current record is kept back, so that none overtakes it. From the first call, nothing is inferred. */
export function hold() {
  requests.hold = true;
}
