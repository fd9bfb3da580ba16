// What can be done to steps. Most act on the chosen one, as it is when their turn comes.

import type { Chosen, Edit, Offer, Path, Step, Value } from "../api.ts";
import { afterRemoving, allSteps, isDisabled, isSamePath, placesFor, sibling, startsWith } from "../outline.ts";
import { entryOf, filledIn, plain, text, textOf, withEntry } from "../values.ts";
import { change, chosen, chosenStep, outline } from "./manifest.ts";
import { settingOf } from "./types.ts";

const step = (path: Path): Chosen => ({ kind: "step", path });

function changeChosen(plan: (chosen: Step) => { edits: Edit[]; choose?: Chosen } | undefined): Promise<unknown> {
  return change(() => chosenStep.value && plan(chosenStep.value));
}

/** Where a step would go that follows `part`. */
export function placeAfter(part: Chosen = chosen.value): Path {
  const { path, steps } = outline.value.steps;
  return part.kind === "step" ? sibling(part.path, 1) : [...path, part.kind === "input" ? 0 : steps.length];
}

export function addStep(place: Path, type: string): Promise<unknown> {
  return change(() => ({
    edits: [{ op: "insert", path: place, value: { entries: [["type", text(type)]] } }],
    choose: step(place),
  }));
}

export function takeOffer(place: Path, { items, keep, steps }: Offer): Promise<unknown> {
  return change(() => {
    const edits = steps.map((value, offset): Edit => ({ op: "insert", path: sibling(place, offset), value }));
    if (items !== null)
      edits.push(setInput({ items: text(items), keep: keep.length > 0 ? { items: keep.map(text) } : undefined }));
    return { edits, choose: steps.length > 0 ? step(sibling(place, steps.length - 1)) : { kind: "input" } };
  });
}

/** The edit that gives the manifest's `input` these settings, and keeps its others. */
export function setInput(settings: Record<string, Value | undefined>): Edit {
  let [key, input] = entryOf(outline.value.settings, "input") ?? ["input", undefined];
  for (const [name, value] of Object.entries(settings))
    input = withEntry(input, entryOf(input, name)?.[0] ?? name, value);
  return { op: "set", path: [key], value: filledIn(input) };
}

/** `failing` is where the step is written that stopped the run. */
export function setAsideFailures(failing: Path): void {
  const ownPolicy = ({ path, written_at, settings }: Step): Edit[] => {
    const [key, policy] = entryOf(settings, "on_error") ?? [];
    return key && startsWith(failing, written_at) && textOf(policy) === "stop"
      ? [{ op: "set", path: [...path, key], value: undefined }]
      : [];
  };
  const key = (name: string) => [entryOf(outline.value.settings, name)?.[0] ?? name];
  void change(() => ({
    edits: [
      {
        op: "set",
        path: key("dead_letter"),
        value: entryOf(outline.value.settings, "dead_letter")?.[1] ?? text("failed.jsonl"),
      },
      { op: "set", path: key("on_error"), value: undefined },
      ...allSteps(outline.value.steps).flatMap(ownPolicy),
    ],
  }));
}

/** `place` is as the pipeline stands, with the step still where it is. */
export function moveTo(from: Path, place: Path): void {
  const to = afterRemoving(from, place);
  if (startsWith(place, from) || isSamePath(to, from)) return;
  void change(() => ({ edits: [{ op: "move", from, to }], choose: step(to) }));
}

/** The next place up or down, which may be in or out of a branch. */
export function nextPlace(from: Path, direction: 1 | -1): Path | undefined {
  const places = placesFor(from, outline.value.steps);
  return places[places.findIndex((place) => isSamePath(place, from)) + direction];
}

export function move(direction: 1 | -1): Promise<unknown> {
  return changeChosen(({ path }) => {
    const to = nextPlace(path, direction);
    return to && { edits: [{ op: "move", from: path, to }], choose: step(to) };
  });
}

export function duplicate(): Promise<unknown> {
  // No two steps may have one id.
  const withoutIds = (original: Step, copy: Path): Edit[] => [
    ...[settingOf(original, "id")].flatMap((id): Edit[] =>
      id ? [{ op: "set", path: [...copy, id[0]], value: undefined }] : [],
    ),
    ...original.branches.flatMap(({ steps }) =>
      steps.flatMap((inner) => withoutIds(inner, [...copy, ...inner.path.slice(-2)])),
    ),
  ];
  return changeChosen((original) => {
    const copy = sibling(original.path, 1);
    return { edits: [{ op: "copy", path: original.path }, ...withoutIds(original, copy)], choose: step(copy) };
  });
}

export function toggleDisabled(): Promise<unknown> {
  return changeChosen((chosen) => {
    const path = [...chosen.path, entryOf(chosen.settings, "disabled")?.[0] ?? "disabled"];
    return { edits: [{ op: "set", path, value: isDisabled(chosen) ? undefined : plain("true") }] };
  });
}

export function remove(): Promise<unknown> {
  return changeChosen(({ path }) => {
    const before = path.at(-1) === 0 ? path.slice(0, -2) : sibling(path, -1);
    return {
      edits: [{ op: "set", path, value: undefined }],
      choose: before.length > 0 ? step(before) : { kind: "input" },
    };
  });
}
