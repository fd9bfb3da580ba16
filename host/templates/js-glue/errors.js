// Words what a plugin threw.

import { places } from "./built.js";

/**
 * A `Reject`'s reason; or the error, and the innermost line of the author's own code that it passed through.
 * @param {any} error
 */
export function explain(error) {
  if (error?.name === "Reject") return String(error.message).toWellFormed();
  if (!(error instanceof Error)) {
    const text = typeof error === "object" ? (error?.message ?? "an object that is not an Error was thrown") : error;
    return String(text).toWellFormed();
  }
  const place = ownPlace(error.stack);
  return `${error.name}${place ? ` at ${place}` : ""}: ${error.message}`.toWellFormed();
}

/** @param {string | undefined} stack */
function ownPlace(stack) {
  for (const [, line, column] of String(stack).matchAll(/\bbundled\.js:(\d+):(\d+)/g)) {
    const columns = places[Number(line)];
    if (columns) return (columns.findLast(([start]) => start <= Number(column)) ?? columns[0])[1];
  }
}
