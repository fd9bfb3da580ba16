import type { Signal } from "@preact/signals";
import type { JSX } from "preact";
import { figure } from "./Words.tsx";

type TabsProps<Name extends string> = {
  label: string;
  names: readonly Name[];
  current: Signal<Name>;
  counts?: Partial<Record<Name, number>>;
};

export function Tabs<Name extends string>({ label, names, current, counts }: TabsProps<Name>): JSX.Element {
  const onKeyDown = (event: KeyboardEvent) => {
    const distance = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!distance || !(event.currentTarget instanceof Element)) return;
    const position = (names.indexOf(current.value) + distance + names.length) % names.length;
    current.value = names[position] ?? current.value;
    event.currentTarget.querySelectorAll("button")[position]?.focus();
  };
  return (
    <div class="tabs" role="tablist" aria-label={label} onKeyDown={onKeyDown}>
      {names.map((name) => (
        <button
          type="button"
          role="tab"
          aria-selected={name === current.value}
          tabIndex={name === current.value ? 0 : -1}
          onClick={() => (current.value = name)}
        >
          {name}
          {counts?.[name] ? <span class="badge">{figure(counts[name])}</span> : null}
        </button>
      ))}
    </div>
  );
}
