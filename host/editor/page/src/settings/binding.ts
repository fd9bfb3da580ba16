// Matches the keys of a map, and its problems, with the fields of a form.

import type { Entry, FormField, Problem, Value } from "../api.ts";
import { entriesOf, isSameName } from "../values.ts";

export type Binding = {
  field: FormField;
  /** As it is written, or would be. */
  key: string;
  value: Value | undefined;
  /** With paths that start at the value. */
  problems: Problem[];
};

type Bindings = { bound: Binding[]; unknown: Binding[]; unplaced: Problem[] };

/** With `hidden`, each key that is not in it and has no field is `unknown`, so that it can be seen and removed. */
export function bind(map: Value | undefined, fields: FormField[], problems: Problem[], hidden?: string[]): Bindings {
  const [entries, unplaced] = [new Set(entriesOf(map)), new Set(problems)];
  const take = (names: string[]) => {
    const entry = [...entries].find(([key]) => names.some((name) => isSameName(key, name)));
    if (entry) entries.delete(entry);
    return entry;
  };
  const binding = (field: FormField, [key, value]: Entry): Binding => {
    // A missing option is reported at its step's type.
    const isMissing = ({ missing_key, path }: Problem) =>
      missing_key === field.names[0] && path.every((key) => key === "type");
    const own = [...unplaced].filter((problem) => problem.path[0] === key || isMissing(problem));
    own.forEach((problem) => unplaced.delete(problem));
    return { field, key, value, problems: own.map((problem) => ({ ...problem, path: problem.path.slice(1) })) };
  };
  // A name goes before an alias.
  const named = fields.map((field) => take([field.names[0]]));
  const bound = fields.map((field, index) =>
    binding(field, named[index] ?? take(field.names) ?? [field.names[0], undefined]),
  );
  const unknown = [...entries]
    .filter(([key]) => hidden?.every((name) => !isSameName(key, name)))
    .map((entry) =>
      binding({ names: [entry[0]], help: "", is_required: false, default: null, controls: [{ kind: "any" }] }, entry),
    );
  return { bound, unknown, unplaced: [...unplaced] };
}
