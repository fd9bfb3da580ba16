// The manifest's text, which is the only truth, with its outline and its history.

import { batch, computed, signal } from "@preact/signals";
import { call, type Chosen, type Edit, type Outline, type Step } from "../api.ts";
import { stepAt } from "../outline.ts";
import { kept } from "./kept.ts";
import { complain } from "./notice.ts";

export const NO_STEPS = "steps: []\n";

/** The browser keeps about 5 MB for a tab. */
const MAX_HISTORY_CHARACTERS = 500_000;

type Version = { text: string; chosen: Chosen };

/** Null only until the file has been read. */
export const unsavedText = kept<string | null>("text", null);
export const text = computed(() => unsavedText.value ?? NO_STEPS);
export const chosen = kept<Chosen>("chosen", { kind: "input" });
export const past = kept<Version[]>("past", []);
export const future = kept<Version[]>("future", []);

/** Of the last text that was YAML. */
export const outline = signal<Outline>({ settings: { entries: [] }, steps: { path: ["steps"], steps: [] } });
export const isYaml = signal(true);

/** Rises with each change that was not typed into a form, so that forms drop what they hold. */
export const revision = signal(0);

export const chosenStep = computed<Step | undefined>(() =>
  chosen.value.kind === "step" ? stepAt(outline.value, chosen.value.path) : undefined,
);

/**
 * Typing in one place is one change. Each keystroke is applied to the text as it was before the first, so a field that is
 * cleared and retyped keeps its line and its comment.
 */
let typing: { place: string; before: string } | undefined;
let queue: Promise<unknown> = Promise.resolve();

/** Undo takes these without asking the editor, so that it is done before the next key. */
const recent = new Map<string, Edited>();
const MAX_RECENT = 200;

/** Changes are made one at a time, each to the result of the last. */
export function inTurn(change: () => Promise<void> | void): Promise<unknown> {
  return (queue = queue.then(change).catch((error: unknown) => {
    complain(error);
    revision.value++;
  }));
}

export function stopTyping(): void {
  void inTurn(() => void (typing = undefined));
}

type Change = { edits: Edit[]; choose?: Chosen };

/** `plan` is called in the change's turn, so that it sees the outline which its edits will apply to. */
export function change(plan: () => Change | undefined): Promise<unknown> {
  return inTurn(async () => {
    const planned = plan();
    if (planned) commit(await call("edit", { text: text.value, edits: planned.edits }), planned.choose);
  });
}

export function typeInForm(place: string, edit: Edit): void {
  void inTurn(async () => {
    const edited = await call("edit", { text: typing?.place === place ? typing.before : text.value, edits: [edit] });
    batch(() => {
      remember(place);
      show(edited);
    });
  });
}

export function replaceText(text: string, typingIn?: string): Promise<unknown> {
  return inTurn(async () => commit(await call("edit", { text, edits: [] }), undefined, typingIn));
}

export function undo(): void {
  travel(past, future);
}

export function redo(): void {
  travel(future, past);
}

export async function open(initial: string): Promise<void> {
  show(await call("edit", { text: unsavedText.value ?? initial, edits: [] }));
}

function travel(from: typeof past, to: typeof past): void {
  void inTurn(async () => {
    const version = from.value.at(-1);
    if (!version) return;
    const edited = recent.get(version.text) ?? (await call("edit", { text: version.text, edits: [] }));
    batch(() => {
      typing = undefined;
      to.value = withCurrent(to.value);
      from.value = from.value.slice(0, -1);
      show(edited, version.chosen);
      revision.value++;
    });
  });
}

type Edited = { text: string; outline: Outline | null };

function commit(edited: Edited, choose?: Chosen, typingIn?: string): void {
  batch(() => {
    if (edited.text !== text.value) remember(typingIn);
    show(edited, choose);
    revision.value++;
  });
}

function remember(place: string | undefined): void {
  if (place !== undefined && typing?.place === place) return;
  typing = place === undefined ? undefined : { place, before: text.value };
  past.value = withCurrent(past.value);
  future.value = [];
}

function withCurrent(history: Version[]): Version[] {
  const versions = [...history, { text: text.value, chosen: chosen.value }];
  let characters = 0;
  return versions.slice(1 + versions.findLastIndex(({ text }) => (characters += text.length) > MAX_HISTORY_CHARACTERS));
}

function show(edited: Edited, choose = chosen.value): void {
  recent.set(edited.text, edited);
  if (recent.size > MAX_RECENT) recent.delete(recent.keys().next().value ?? "");
  unsavedText.value = edited.text;
  isYaml.value = edited.outline !== null;
  outline.value = edited.outline ?? outline.value;
  chosen.value = choose.kind === "step" && !stepAt(outline.value, choose.path) ? { kind: "output" } : choose;
}
