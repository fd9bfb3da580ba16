// Reading and making the manifest's values.

import type { Entry, Value } from "./api.ts";

export const text = (text: string): Value => ({ text, is_text: true });

/** A number, a boolean or an expression, which is quoted only if it must be. */
export const plain = (text: string): Value => ({ text, is_text: false });

export function textOf(value: Value | undefined): string | undefined {
  return value && "text" in value ? value.text : undefined;
}

export function isTrue(value: Value | undefined): boolean {
  return textOf(value)?.toLowerCase() === "true";
}

export function entriesOf(value: Value | undefined): Entry[] {
  return value && "entries" in value ? value.entries : [];
}

/** A manifest may write a list of one without brackets. */
export function itemsOf(value: Value | undefined): (Value | undefined)[] {
  if (!value) return [];
  return "items" in value ? value.items : [value];
}

/** Names match in any case style. */
export function isSameName(a: string, b: string): boolean {
  const letters = (name: string) => name.replace(/[-_]/g, "").toLowerCase();
  return letters(a) === letters(b);
}

export function entryOf(map: Value | undefined, ...names: string[]): Entry | undefined {
  return names.map((name) => entriesOf(map).find(([key]) => isSameName(key, name))).find(Boolean);
}

export function withEntry(map: Value | undefined, key: string, value: Value | undefined): Value {
  const entries = entriesOf(map);
  const position = entries.findIndex(([known]) => known === key);
  return { entries: position < 0 ? [...entries, [key, value]] : entries.with(position, [key, value]) };
}

/** Without empty rows. A list or map that has only those is not set. */
export function filledIn(value: Value | undefined): Value | undefined {
  if (value && "items" in value && value.items.length > 0) {
    const items = value.items.map(filledIn).filter(Boolean);
    return items.length > 0 ? { items } : undefined;
  }
  if (value && "entries" in value && value.entries.length > 0) {
    const entries = value.entries
      .map(([key, inner]): Entry => [key, filledIn(inner)])
      .filter(([key, inner]) => key && inner);
    return entries.length > 0 ? { entries } : undefined;
  }
  return value;
}

/** As YAML on one line. With `isBrief`, text has no quotes. */
export function spell(value: Value | undefined, isBrief = false): string {
  const inner = (part: Value | undefined) => spell(part, isBrief);
  if (!value) return "";
  if ("yaml" in value) return value.yaml;
  if ("items" in value) return `[${value.items.map(inner).join(", ")}]`;
  if ("entries" in value)
    return `{${value.entries.map(([key, part]) => `${inner(/^\w+$/.test(key) ? plain(key) : text(key))}: ${inner(part)}`).join(", ")}}`;
  const isWord = !value.is_text && /^[\w.+~-]*$/.test(value.text);
  return isWord || (isBrief && value.text !== "") ? value.text : JSON.stringify(value.text);
}
