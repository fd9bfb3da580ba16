// Binds the functions of plugin.js to the interface in plugin.wit. `ABOUT` is put in front by build.mjs.

import * as host from "unspool:plugin/host@1.1.0";

import * as plugin from "./plugin.js";

// Output is handed over at this size; until a record's own output passes it, a failure takes that back.
const HANDOVER = 256 << 10;

const schema = { type: "object", properties: {}, ...plugin.schema };
const [decoder, encoder] = [new TextDecoder(), new TextEncoder()];

/** @type {Record<string, unknown>} */
let options;

export const processor = {
  describe: () => ({ ...ABOUT, optionsSchema: JSON.stringify(schema), everyRecord: plugin.everyRecord === true }),

  /** @param {string} json */
  configure(json) {
    const defaults = Object.entries(schema.properties).filter(([, property]) => "default" in property);
    options = { ...Object.fromEntries(defaults.map(([name, property]) => [name, property.default])), ...read(json) };
    try {
      options = plugin.configure?.(options) ?? options;
    } catch (error) {
      throw { path: undefined, message: String(error?.message ?? error) };
    }
    return { stateful: plugin.flush !== undefined };
  },

  /** @param {{ data: Uint8Array, ends: Uint32Array }} batch */
  process({ data, ends }) {
    const [out, lines] = [new Output(), decoder.decode(data).split("\n")];
    for (let index = 0; index < ends.length; index++) {
      try {
        out.add(index, plugin.process(read(lines[index]), options));
      } catch (error) {
        if (error?.name === "Skip") {
          host.skip(index, error.message.toWellFormed());
        } else {
          out.takeBack();
          host.reject(index, (error?.name === "Reject" ? error.message : explain(error)).toWellFormed());
        }
      }
      out.finish(index + 1);
    }
    out.handOver(ends.length);
  },

  flush() {
    const out = new Output();
    try {
      out.add(0, plugin.flush?.(options));
    } catch (error) {
      host.explainCrash(`threw ${explain(error)}`.toWellFormed());
      throw error;
    }
    out.handOver(0);
  },
};

class Output {
  /** @type {string[]} */
  lines = [];
  /** @type {number[]} */
  origins = [];
  size = 0;
  settled = { size: 0, count: 0 };
  isStreaming = false;

  /** @param {number} index @param {Iterable<unknown> | undefined} records */
  add(index, records) {
    if (typeof records === "string" || (records && !records[Symbol.iterator])) {
      throw new TypeError("yield each record, or return an array of them");
    }
    for (const record of records ?? []) {
      const line = write(record);
      this.lines.push(line);
      this.origins.push(index);
      this.size += line.length;
      if (this.size - this.settled.size >= HANDOVER) {
        this.handOver(index);
        this.isStreaming = true;
      }
    }
  }

  takeBack() {
    this.lines.length = this.origins.length = this.settled.count;
    this.size = this.settled.size;
  }

  /** @param {number} finished */
  finish(finished) {
    if (this.isStreaming || this.size >= HANDOVER) this.handOver(finished);
    this.settled = { size: this.size, count: this.lines.length };
    this.isStreaming = false;
  }

  /** @param {number} finished */
  handOver(finished) {
    const data = encoder.encode(this.lines.join(""));
    let end = 0;
    const ends = Uint32Array.from(this.lines, () => (end = data.indexOf(10, end) + 1));
    host.emit(data, ends, Uint32Array.from(this.origins), finished);
    this.settled = { size: 0, count: 0 };
    this.takeBack();
  }
}

/** A number that JavaScript would write differently. */
class Spelt extends Number {
  #text;

  /** @param {string} text */
  constructor(text) {
    super(text);
    this.#text = text;
  }

  toString() {
    return this.#text;
  }

  toJSON() {
    return JSON.rawJSON(this.#text);
  }
}

/** @param {string} json */
function read(json) {
  /** @type {(key: string, value: unknown, context: { source: string }) => unknown} */
  const keepSpelling = (_, value, { source }) => (typeof value === "number" && String(value) !== source ? new Spelt(source) : value);
  return JSON.parse(json, keepSpelling);
}

/** @param {unknown} record @returns {string} */
function write(record) {
  const json = JSON.stringify(record, (_, value) => {
    if (typeof value === "number" && !Number.isFinite(value)) throw new RangeError(`JSON cannot hold ${value}`);
    return typeof value === "bigint" ? JSON.rawJSON(String(value)) : value;
  });
  if (json === undefined) throw new TypeError(`a record cannot be ${typeof record}`);
  return json + "\n";
}

/** The error, and the innermost line of the author's own code that it passed through. @param {any} error */
function explain(error) {
  const place = /\bplugin\.js:\d+/.exec(error?.stack ?? "");
  return error instanceof Error ? `${error.name}${place ? ` at ${place[0]}` : ""}: ${error.message}` : String(error);
}
