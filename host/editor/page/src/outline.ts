// Finding steps, and the places between them.

import type { Outline, Path, Step, StepList } from "./api.ts";
import { entryOf, isTrue, textOf } from "./values.ts";

export function startsWith(path: Path, prefix: Path): boolean {
  return prefix.length <= path.length && prefix.every((key, depth) => key === path[depth]);
}

export function isSamePath(a: Path, b: Path): boolean {
  return a.length === b.length && startsWith(a, b);
}

/** The path that is `distance` further on in the same list. */
export function sibling(path: Path, distance: number): Path {
  return [...path.slice(0, -1), Number(path.at(-1)) + distance];
}

/** In the order of the manifest. */
export function allSteps(list: StepList): Step[] {
  return list.steps.flatMap((step) => [step, ...step.branches.flatMap(allSteps)]);
}

export function stepAt(outline: Outline, path: Path): Step | undefined {
  return allSteps(outline.steps).find((step) => isSamePath(step.path, path));
}

/** The innermost step whose text holds `path`. */
export function stepAround(outline: Outline, path: Path): Step | undefined {
  return allSteps(outline.steps).findLast((step) => startsWith(path, step.written_at));
}

export function typeOf(step: Pick<Step, "settings">): string {
  return textOf(entryOf(step.settings, "type", "function")?.[1]) ?? "?";
}

export function isDisabled(step: Step): boolean {
  return isTrue(entryOf(step.settings, "disabled")?.[1]);
}

/** What `place` becomes once the step at `removed` is taken out. */
export function afterRemoving(removed: Path, place: Path): Path {
  const depth = removed.length - 1;
  const isLater = startsWith(place, removed.slice(0, depth)) && Number(place[depth]) > Number(removed[depth]);
  return isLater ? place.with(depth, Number(place[depth]) - 1) : place;
}

/** Each path that the step at `moved` could have, from top to bottom. */
export function placesFor(moved: Path, list: StepList): Path[] {
  const places = list.steps
    .filter((step) => !isSamePath(step.path, moved))
    .flatMap((step) => [
      afterRemoving(moved, step.path),
      ...step.branches.flatMap((branch) => placesFor(moved, branch)),
    ]);
  return [...places, afterRemoving(moved, [...list.path, list.steps.length])];
}
