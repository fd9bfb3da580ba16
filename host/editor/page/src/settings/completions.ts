// Paths and expressions complete from the fields that reach their step.

import type { Completion, CompletionSource } from "@codemirror/autocomplete";
import { call, type Control, type Step, type Structure } from "../api.ts";
import { draft } from "../state/data.ts";
import { session } from "../state/session.ts";
import { placeAfter, setInput } from "../state/steps.ts";
import { entryOf, textOf } from "../values.ts";

export type Complete = (control: Control) => CompletionSource;

type Fields = Structure["fields"];

export function completions(owner: Step | "input"): Complete {
  return (control) => {
    let options: Promise<Completion[]> | undefined;
    return async (context) => {
      const word = context.matchBefore(control.kind === "path" ? /.*/ : /[\w.]*/);
      const before = context.state.sliceDoc(0, context.pos).replace(/"(\\.|[^"\\])*"|'(\\.|[^'\\])*'/g, "");
      const isInText = control.kind === "expression" && /["']/.test(before);
      if (!word || isInText || (!context.explicit && /^(\d|$)/.test(word.text))) return null;
      options ??= fieldsAt(owner).then((fields) =>
        control.kind === "path" ? paths(fields, control, owner) : names(fields),
      );
      const all = await options;
      const longer = all.filter(({ label }) => label.startsWith(word.text));
      // The user may have moved on meanwhile, or have nothing left to type.
      if (!context.view?.hasFocus || (longer.length === 1 && longer[0]?.label === word.text)) return null;
      return { from: word.from, to: control.kind === "path" ? context.state.doc.length : context.pos, options: all };
    };
  };
}

/** None, if a step before it has an error. */
async function fieldsAt(owner: Step | "input"): Promise<Fields> {
  try {
    if (owner !== "input") return (await call("structure", { ...draft.value, place: owner.path })).fields;
    // The input's own paths start at the document.
    const { text } = await call("edit", {
      text: draft.value.text,
      edits: [setInput({ items: undefined, keep: undefined })],
    });
    return (await call("structure", { ...draft.value, text, place: placeAfter({ kind: "input" }) })).fields;
  } catch {
    return [];
  }
}

function option(label: string, kinds: Record<string, number>): Completion {
  return { label, detail: Object.keys(kinds).join(" | ") };
}

function paths(
  fields: Fields,
  { has_wildcards, within }: Control & { kind: "path" },
  owner: Step | "input",
): Completion[] {
  const start = within && owner !== "input" ? textOf(entryOf(owner.settings, within, "field")?.[1]) : undefined;
  const relative = (path: string) => {
    const prefix = [`${start}[*].`, `${start}.`].find((prefix) => path.startsWith(prefix));
    return start === undefined ? path : prefix && path.slice(prefix.length);
  };
  return fields.flatMap(({ path, kinds }, position) => {
    const label = relative(path);
    const isOffered = label && label !== "." && !label.endsWith("[*]") && (has_wildcards || !hasWildcard(label));
    return isOffered ? [{ ...option(label, kinds), sortText: String(position).padStart(5, "0") }] : [];
  });
}

function names(fields: Fields): Completion[] {
  // An expression puts an unusual key in backquotes.
  const inExpression = (path: string) =>
    path.replace(/"(\\.|[^"\\])*"|[^.]+/g, (key) =>
      /^[A-Za-z_]\w*$/.test(key) ? key : `\`${key.startsWith('"') ? JSON.parse(key) : key}\``,
    );
  return [
    ...fields
      .filter(({ path }) => path !== "." && !hasWildcard(path))
      .map(({ path, kinds }) => ({ ...option(inExpression(path), kinds), boost: 1 })),
    ...session.functions.map(({ name, usage, summary }) => ({
      label: name,
      detail: usage,
      info: summary.replaceAll("`", ""),
      apply: `${name}(`,
    })),
  ];
}

function hasWildcard(path: string): boolean {
  return path.replace(/"(\\.|[^"\\])*"/g, "").includes("*");
}
