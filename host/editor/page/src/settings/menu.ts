// The menu of an option that takes one of some words, or a value of several kinds.

import type { Control, Entry, Value } from "../api.ts";
import { entryOf, isSameName, text, textOf } from "../values.ts";

/** `value` is what choosing it sets. */
export type MenuItem = { control: Control; name: string; help: string; value: Value | undefined };

const KINDS = {
  text: "text",
  number: "a number",
  expression: "an expression",
  path: "a path",
  list: "a list",
  map: "a map",
  group: "a map",
  any: "any value",
};

/** The key and word that tell one variant of a tagged enum from the others. */
function tagOf(control: Control): [key: string, word: string] | undefined {
  for (const { names, controls } of control.kind === "group" ? control.fields : []) {
    const choices = controls.flatMap((inner) => (inner.kind === "choice" ? inner.choices : [undefined]));
    if (choices.length === 1 && choices[0]) return [names[0], choices[0][0]];
  }
  return undefined;
}

export function fits(control: Control, value: Value | undefined): boolean {
  const tag = tagOf(control);
  if (!value || control.kind === "any") return true;
  if (control.kind === "choice") return control.choices.some(([word]) => isSameName(word, textOf(value) ?? ""));
  if (tag) return isSameName(tag[1], textOf(entryOf(value, tag[0])?.[1]) ?? tag[1]) && "entries" in value;
  if (control.kind === "map" || control.kind === "group") return "entries" in value;
  // A reference to a variable comes as YAML.
  if ("yaml" in value) return control.kind !== "list";
  return "text" in value || (control.kind === "list" && "items" in value);
}

export function menu(controls: Control[]): MenuItem[] {
  return controls.flatMap((control): MenuItem[] => {
    if (control.kind === "choice") {
      return control.choices.map(([name, help]) => ({
        control,
        name,
        help,
        value: { text: name, is_text: control.is_text },
      }));
    }
    const tag = tagOf(control);
    const start = tag
      ? { entries: [[tag[0], text(tag[1])] satisfies Entry] }
      : control.kind === "list"
        ? { items: [undefined] }
        : undefined;
    return [{ control, name: `${tag?.[1] ?? KINDS[control.kind]}…`, help: "", value: start }];
  });
}

/** -1 if the option is not set. */
export function selectedIn(items: MenuItem[], current: Control | undefined, value: Value | undefined): number {
  const position = (isMatch: (a: string, b: string) => boolean) =>
    items.findIndex(
      ({ control, name }) => control === current && (control.kind !== "choice" || isMatch(name, textOf(value) ?? "")),
    );
  // Words may differ only in their case.
  return position(Object.is) >= 0 ? position(Object.is) : position(isSameName);
}
