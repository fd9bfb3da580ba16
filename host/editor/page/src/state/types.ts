// The step types, which change with the manifest's plugins and their files.

import { computed, effect, signal } from "@preact/signals";
import { call, type Endpoints, type StepType } from "../api.ts";
import { allSteps, typeOf } from "../outline.ts";
import { entryOf, isSameName } from "../values.ts";
import { filesVersion } from "./disk.ts";
import { outline, text } from "./manifest.ts";

/** Null while they are first compiled. */
export const catalog = signal<Endpoints["types"][1] | null>(null);

const plugins = computed(() => {
  const paths = allSteps(outline.value.steps)
    .map(typeOf)
    .filter((name) => /[./]/.test(name));
  return JSON.stringify([entryOf(outline.value.settings, "plugins"), [...new Set(paths)], filesVersion.value]);
});

export function stepType(name: string): StepType | undefined {
  return catalog.value?.types.find((type) => isSameName(type.name, name));
}

export function watchTypes(): void {
  effect(() => {
    void plugins.value;
    const request = new AbortController();
    call("types", { text: text.peek() }, request.signal).then(
      (found) => (catalog.value = found),
      // The last ones still serve, and the preview tells what is wrong.
      () => {},
    );
    return () => request.abort();
  });
}
