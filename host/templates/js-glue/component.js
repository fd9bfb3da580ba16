// Binds the functions of plugin.js to the interface in plugin.wit.

import * as host from "unspool:plugin/host@1.1.0";

import { about } from "./built.js";
import { explain } from "./errors.js";
import { readerFor, rememberSpellings, trustLatest } from "./json.js";
import { load, plugin, sdk } from "./load.js";
import { complete } from "./options.js";
import { add, finish, handOver, hasOutput, takeBack } from "./output.js";

const CUT_SHORT =
  "`flush` was called early to keep records in order, and yields again when called twice; " +
  "clear what it holds, or export `keepsOrder = false` if it only sums up at the end";

const decoder = new TextDecoder();
const schema = () => ({ type: "object", properties: {}, ...plugin.schema });

/** @type {Record<string, unknown>} */
let options;
let isStateful = false;
/** Whether holds are inferred from which records give output. The plugin's first own `hold` ends that. */
let infersHolds = false;
/** Whether an inferred hold is in force. */
let isHolding = false;

export const processor = {
  async describe() {
    await orCrash(load);
    if (plugin.state) host.declareState(plugin.state);
    return { ...about, optionsSchema: JSON.stringify(schema()), everyRecord: plugin.everyRecord === true };
  },

  /** @param {string} json */
  async configure(json) {
    await orCrash(load);
    isStateful = Boolean(plugin.flush || plugin.wake || plugin.state);
    infersHolds = Boolean(plugin.flush) && plugin.keepsOrder !== false;
    try {
      options = complete(schema(), readerFor(json)(json), (number) => new sdk.File(host.readFile(number)));
      options = (await plugin.configure?.(options)) ?? options;
    } catch (error) {
      throw { path: undefined, message: explain(error) };
    }
    if (isStateful) rememberSpellings();
    return { stateful: isStateful };
  },

  /** @param {{ data: Uint8Array, ends: Uint32Array }} batch */
  process({ data, ends }) {
    const text = decoder.decode(data);
    const lines = text.split("\n");
    const read = readerFor(text);
    const { process } = plugin;
    for (let index = 0, count = ends.length; index < count; index++) {
      let isTaken = true;
      if (isStateful) trustLatest(infersHolds ? !isHolding : !(plugin.flush || plugin.wake));
      try {
        add(index, process(read(lines[index]), options));
      } catch (error) {
        isTaken = false;
        if (error?.name === "Skip") {
          host.skip(index, String(error.message).toWellFormed());
        } else {
          takeBack(index);
          host.reject(index, explain(error));
        }
      }
      if (isStateful) keepOrder(index, isTaken);
      finish(index);
    }
    handOver(ends.length);
  },

  flush() {
    const cause = host.flushCause();
    trustLatest(false);
    return orCrash(() => {
      try {
        add(0, (cause === "timer" ? (plugin.wake ?? plugin.flush) : plugin.flush)?.(options));
      } catch (error) {
        // What it gave before it failed is sound, and is held nowhere else.
        handOver(0);
        throw error;
      }
      if (cause === "order" && isHolding) {
        for (const _ of plugin.flush?.(options) ?? []) throw CUT_SHORT;
      }
      isHolding &&= cause === "timer" && !hasOutput(0);
      // There is no record to hold.
      infersHolds &&= !sdk.requests.hold;
      sdk.requests.hold = false;
      handOver(0);
    });
  },
};

/** @param {number} index @param {boolean} isTaken Whether the record neither failed nor was skipped. */
function keepOrder(index, isTaken) {
  if (sdk.requests.hold) {
    sdk.requests.hold = infersHolds = isHolding = false;
    host.hold(index);
  } else if (infersHolds) {
    const gaveOutput = hasOutput(index);
    // A step whose output has just released a hold buffers, so it is taken to hold this record in turn.
    const holds = isTaken && gaveOutput === isHolding;
    if (holds) host.hold(index);
    isHolding = holds || (isHolding && !gaveOutput);
  }
}

/** @param {() => unknown} work */
async function orCrash(work) {
  try {
    await work();
  } catch (error) {
    host.explainCrash(error === CUT_SHORT ? `stopped: ${error}` : `threw ${explain(error)}`);
    throw error;
  }
}
