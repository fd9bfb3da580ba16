// Ties fields to a map in the manifest.

import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { FormField, Path, Problem, Value } from "../api.ts";
import { revision, stopTyping, typeInForm } from "../state/manifest.ts";
import { filledIn } from "../values.ts";
import { bind, type Binding } from "./binding.ts";
import type { Complete } from "./completions.ts";
import { Field, Problems } from "./Field.tsx";

type FormProps = {
  path: Path;
  map: Value;
  fields: FormField[];
  /** The settings that every step takes, which are folded away until one is set. */
  shared?: FormField[];
  /** If given, any other key that has no field is shown as it is written. */
  hidden?: string[];
  /** With paths that start at `map`. */
  problems: Problem[];
  complete: Complete;
};

export function Form({ path, map, fields, shared = [], hidden, problems, complete }: FormProps): JSX.Element {
  const { bound, unknown, unplaced } = bind(map, [...fields, ...shared], problems, hidden);
  const folded = bound.slice(fields.length);
  const option = (binding: Binding) => (
    <Option key={binding.field.names[0]} path={path} binding={binding} complete={complete} />
  );
  const [isOpen, setOpen] = useState(folded.some(({ value }) => value));
  const hasProblems = folded.some(({ problems }) => problems.length > 0);
  return (
    <div onFocusOut={stopTyping}>
      <Problems problems={unplaced} />
      {[...bound.slice(0, fields.length), ...unknown].map(option)}
      {folded.length > 0 && (
        <details open={isOpen || hasProblems} onToggle={(event) => setOpen(event.currentTarget.open)}>
          <summary>Settings of every step</summary>
          {folded.map(option)}
        </details>
      )}
    </div>
  );
}

/** It shows what was typed, empty rows included, until the manifest changes in some other way. */
function Option({ path, binding, complete }: { path: Path; binding: Binding; complete: Complete }): JSX.Element {
  const [typed, setTyped] = useState<{ key: string; value: Value | undefined; revision: number }>();
  const { key, value } = typed?.revision === revision.value ? typed : binding;
  const onChange = (value: Value | undefined) => {
    setTyped({ key, value, revision: revision.value });
    typeInForm([...path, key].join(), { op: "set", path: [...path, key], value: filledIn(value) });
  };
  return <Field binding={{ ...binding, value }} complete={complete} onChange={onChange} />;
}
