import { signal, useSignal } from "@preact/signals";
import type { JSX } from "preact";
import type { Path, StepType } from "../api.ts";
import { addStep } from "../state/steps.ts";
import { catalog } from "../state/types.ts";
import { Banner } from "../ui/Banner.tsx";
import { Dialog } from "../ui/Dialog.tsx";
import { Words } from "../ui/Words.tsx";

/** Where a step is being added, while the list is open. */
export const addingAt = signal<Path | null>(null);

/** Most jobs need only these. */
const COMMON = ["unroll", "fields", "parse-json", "flatten", "drop", "set", "if"];

export function StepPicker(): JSX.Element | null {
  return addingAt.value && <Picker place={addingAt.value} />;
}

function matching(types: StepType[], query: string): StepType[] {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  const all = (type: StepType) =>
    [type.name, type.summary, ...type.fields.flatMap((field) => field.names)].join(" ").toLowerCase();
  const rank = (type: StepType) => {
    const name = type.name.toLowerCase();
    const match = [name === words[0], name.startsWith(words[0] ?? ""), name.includes(words[0] ?? ""), true].indexOf(
      true,
    );
    return 100 * match + (type.is_plugin ? -1 : [...COMMON, type.name].indexOf(type.name));
  };
  return types.filter((type) => words.every((word) => all(type).includes(word))).sort((a, b) => rank(a) - rank(b));
}

function Picker({ place }: { place: Path }): JSX.Element {
  const query = useSignal("");
  const active = useSignal(0);
  const types = matching(catalog.value?.types ?? [], query.value);
  const close = () => (addingAt.value = null);
  const add = async (type: StepType | undefined) => {
    if (!type) return;
    close();
    await addStep(place, type.name);
    setTimeout(() =>
      document.querySelector<HTMLElement>(".form :is(.cm-content, textarea, select, input, button.add-row)")?.focus(),
    );
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const distance = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (!distance || types.length === 0) return;
    event.preventDefault();
    active.value = (active.value + distance + types.length) % types.length;
    document.getElementById(`type-${active.value}`)?.scrollIntoView({ block: "nearest" });
  };
  return (
    <Dialog title="Add a step" onClose={close} onSubmit={() => add(types[active.value])}>
      <input
        role="combobox"
        aria-label="Search the steps"
        aria-expanded
        aria-controls="types"
        aria-activedescendant={types.length > 0 ? `type-${active.value}` : undefined}
        placeholder="Search: array, rename, base64…"
        autocomplete="off"
        value={query.value}
        onInput={(event) => ([query.value, active.value] = [event.currentTarget.value, 0])}
        onKeyDown={onKeyDown}
      />
      <ul id="types" class="types" role="listbox" aria-label="Step types">
        {types.map((type, index) => (
          <li
            id={`type-${index}`}
            role="option"
            aria-selected={index === active.value}
            onClick={() => add(type)}
            onPointerMove={() => (active.value = index)}
          >
            <b>{type.name}</b>
            <Words text={type.summary} />
            {type.is_plugin && <span class="badge">plugin</span>}
          </li>
        ))}
      </ul>
      {types.length === 0 && (
        <p class="empty">
          {catalog.value ? "No step has those words." : "Compiling the steps, which is done only once…"}
        </p>
      )}
      {catalog.value?.failures.map((failure) => (
        <Banner tone="warning">
          <Words text={failure} />
        </Banner>
      ))}
    </Dialog>
  );
}
