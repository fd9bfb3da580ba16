// Runs the plugin's modules. That happens during the build, and every instance starts from the result. But if they
// read the clock or randomness meanwhile, each instance runs them again, so that no such value is repeated.

import { evaluate } from "./bundled.js";
import { explain } from "./errors.js";

/** @type {typeof import("./plugin.js")} */
export let plugin;
/** @type {typeof import("./unspool.js")} */
export let sdk;

let isBuilding = true;
let isStale = false;

/** Makes `plugin` and `sdk` fit for this instance. */
export async function load() {
  if (isStale) await run();
}

async function run() {
  isStale = false;
  await evaluate((...modules) => ([plugin, sdk] = modules));
  if (typeof plugin.process !== "function") throw "plugin.js must export a function `process`";
  if (![undefined, "stream", "message"].includes(plugin.state)) throw '`state` must be "stream" or "message"';
}

/**
 * Notices calls of a function during the build, when the host cannot be asked, and answers them with `standIn`.
 * Returns what undoes that. A module may keep the wrapper, so afterwards it passes calls on.
 * @param {any} owner
 * @param {string} name
 * @param {(...values: any[]) => unknown} standIn
 */
function watch(owner, name, standIn = owner[name].bind(owner)) {
  const real = owner[name];
  owner[name] = new Proxy(real, {
    apply(_, self, values) {
      isStale ||= isBuilding;
      return isBuilding ? standIn(...values) : Reflect.apply(real, self, values);
    },
    construct(_, values, target) {
      isStale ||= isBuilding && values.length === 0;
      return Reflect.construct(real, values, target);
    },
  });
  return () => (owner[name] = real);
}

// These only have to vary, so that a loop that wants distinct values ends.
let state = 1;
const random = () => (state = (state * 48271) % 0x7fffffff) / 0x7fffffff;
const undo = [
  watch(Math, "random", random),
  watch(crypto, "getRandomValues", (array) => {
    new Uint8Array(array.buffer, array.byteOffset, array.byteLength).forEach(
      (_, at, bytes) => (bytes[at] = random() * 256),
    );
    return array;
  }),
  watch(crypto, "randomUUID", () =>
    "xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxxxxxxx".replaceAll("x", () => Math.floor(random() * 16).toString(16)),
  ),
  watch(performance, "now", () => 0),
  watch(Date, "now"),
  watch(globalThis, "Date"),
];
try {
  await run();
} catch (error) {
  // build.mjs picks this line out of the engine's output.
  throw new Error(`cannot load the plugin: ${JSON.stringify(explain(error))}`);
}
isBuilding = false;
undo.forEach((restore) => restore());
