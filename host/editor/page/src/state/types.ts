// The step types, which change with the manifest's plugins and their files.

import { computed, effect, signal } from "@preact/signals";
import { call, type Endpoints, type Entry, type Step, type StepType } from "../api.ts";
import { allSteps, typeOf } from "../outline.ts";
import { entryOf, isSameName } from "../values.ts";
import { filesVersion } from "./disk.ts";
import { outline, text } from "./manifest.ts";
import { session } from "./session.ts";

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

/** A setting of every step, under its name or an alias that the step's type has no option for. */
export function settingOf(step: Step, name: string): Entry | undefined {
  const options = stepType(typeOf(step))?.fields.flatMap((field) => field.names) ?? [];
  const names = session.forms.step.find((field) => field.names[0] === name)?.names ?? [];
  return entryOf(step.settings, ...names.filter((name) => !options.includes(name)));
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
