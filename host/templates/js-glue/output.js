// Gathers output, and hands it to the host along with what the plugin has asked for.

import * as host from "unspool:plugin/host@1.1.0";

import { write } from "./json.js";
import { sdk } from "./load.js";

// Output is handed over at this size; until a record's own output passes it, a failure takes that back.
const HANDOVER = 256 << 10;
const MAX_U64 = 2n ** 64n - 1n;

const { isArray } = Array;
const ITERATOR = Symbol.iterator;
const encoder = new TextEncoder();
const buffer = new Uint8Array(4 * HANDOVER);

// This is module state, with indexed loops, because the engine is an interpreter: a `for...of` costs more than a parse.
/** @type {string[]} */
const lines = [];
/** @type {number[]} */
const origins = [];
let count = 0;
let size = 0;
let isStreaming = false;

/**
 * Adds what the plugin gave for one record.
 * @param {number} index
 * @param {any} records
 */
export function add(index, records) {
  if (records === undefined || records === null) return;
  if (typeof records === "string" || !records[ITERATOR]) {
    const isAsync = records instanceof Promise || records[Symbol.asyncIterator];
    throw new TypeError(
      isAsync ? "a plugin's functions cannot be async" : "yield each record, or return an array of them",
    );
  }
  const iterator = isArray(records) ? null : records[ITERATOR]();
  let limit = size + HANDOVER;
  try {
    for (let at = 0, next; iterator ? !(next = iterator.next()).done : at < records.length; at++) {
      const line = write(iterator ? next.value : records[at]);
      lines[count] = line;
      origins[count++] = index;
      if ((size += line.length) >= limit) {
        handOver(index);
        limit = HANDOVER;
        isStreaming = true;
      }
    }
  } catch (error) {
    // As in a `for...of`, a generator's `finally` blocks run.
    iterator?.return?.();
    throw error;
  }
}

/** Whether the record has given output so far. @param {number} index */
export function hasOutput(index) {
  return isStreaming || origins[count - 1] === index;
}

/** Drops the record's output that is still here. @param {number} index */
export function takeBack(index) {
  while (origins[count - 1] === index) {
    origins.length = --count;
    size -= /** @type {string} */ (lines.pop()).length;
  }
}

/** Ends a record. One that is partly out must be finished before work on the next. @param {number} index */
export function finish(index) {
  if (isStreaming || size >= HANDOVER) handOver(index + 1);
}

/** @param {number} finished */
export function handOver(finished) {
  const { requests } = sdk;
  requests.counts.forEach((amount, name) => host.count(name.toWellFormed(), toU64(BigInt(amount))));
  requests.counts.clear();
  if (requests.wakeTime !== undefined)
    host.wakeAt(requests.wakeTime === null ? null : toU64(BigInt(requests.wakeTime) * 1_000_000n));
  requests.wakeTime = undefined;

  const ends = new Uint32Array(count);
  const text = lines.concat("").join("\n");
  // Several times as fast as `encode`. A UTF-16 unit takes at most three bytes.
  const target = text.length * 3 <= buffer.length ? buffer : new Uint8Array(text.length * 3);
  const data = target.subarray(0, encoder.encodeInto(text, target).written);
  const isAscii = data.length === text.length;
  for (let at = 0, end = 0; at < count; at++) {
    // A line has at least as many bytes as UTF-16 units.
    end += lines[at].length;
    ends[at] = end = (isAscii || data[end] === 10 ? end : data.indexOf(10, end)) + 1;
  }
  host.emit(data, ends, new Uint32Array(origins), finished);
  lines.length = origins.length = count = size = 0;
  isStreaming = false;
}

/** @param {bigint} value */
function toU64(value) {
  return value < 0n ? 0n : value > MAX_U64 ? MAX_U64 : value;
}
