// The input, the steps and the output, from top to bottom.

import { signal } from "@preact/signals";
import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect } from "preact/hooks";
import type { Chosen, Path, Step, StepList } from "../api.ts";
import { isDisabled, isSamePath, sibling, startsWith, typeOf } from "../outline.ts";
import { data } from "../state/data.ts";
import { chosen, isYaml, outline, revision } from "../state/manifest.ts";
import { countsOf, isSameChoice, outputCounts, preview, problems, problemsOf, total } from "../state/preview.ts";
import { duplicate, move, moveTo, remove, toggleDisabled } from "../state/steps.ts";
import { settingOf } from "../state/types.ts";
import { Icon } from "../ui/Icon.tsx";
import { counted } from "../ui/Words.tsx";
import { textOf } from "../values.ts";
import { Count, StepCounts, summary } from "./facts.tsx";
import { addingAt } from "./StepPicker.tsx";

const drag = signal<{ from: Path; over?: Path } | null>(null);

const KEYS: Record<string, () => Promise<unknown>> = {
  "alt+ArrowUp": () => move(-1),
  "alt+ArrowDown": () => move(1),
  "ctrl+d": duplicate,
  "ctrl+/": toggleDisabled,
  Delete: remove,
  Backspace: remove,
};

export function Pipeline(): JSX.Element {
  const result = preview.value;
  // Keys act on the chosen step, so the focus must not stay on another card, nor be lost with what had it.
  useLayoutEffect(
    () => void setTimeout(() => document.activeElement?.matches("body, .card") && focusChosen()),
    [chosen.value, revision.value, result?.stop?.message],
  );
  return (
    <nav class={problems.value.length > 0 ? "pipeline stale" : "pipeline"} aria-label="Pipeline" inert={!isYaml.value}>
      <Card part={{ kind: "input" }} title="Input" isEnd>
        <span class="summary">{data.value.name}</span>
        {result && (
          <span class="counts">
            <span>
              {result.sample.first !== null && "first "}
              {counted(result.input.records_out, "record")}
            </span>
            <Count count={total([result.input], "failed")} kind="failed" />
          </span>
        )}
      </Card>
      <List list={outline.value.steps} label="Steps" />
      <Card part={{ kind: "output" }} title="Output" isEnd>
        {result && (
          <span class="counts">
            <span>{counted(result.written, "record")}</span>
            <Count count={total([outputCounts(result)], "failed")} kind="failed" />
            {result.stop && <span class="failed">stops early</span>}
          </span>
        )}
      </Card>
    </nav>
  );
}

function List({ list, label }: { list: StepList; label: string }): JSX.Element {
  const end = [...list.path, list.steps.length];
  return (
    <ol aria-label={label}>
      {list.steps.map((step) => (
        <li>
          <Gap place={step.path} />
          <StepCard step={step} />
        </li>
      ))}
      <li class={isDropPlace(end) ? "last drop-here" : "last"} {...dropHandlers(() => end)}>
        <button
          type="button"
          class="add-step"
          aria-label={`Add a step to ${label.toLowerCase()}`}
          onClick={() => (addingAt.value = end)}
        >
          <Icon name="add" />
          Add a step
        </button>
      </li>
    </ol>
  );
}

/** For the pointer. From the keyboard, Ctrl+K adds a step after the chosen one. */
function Gap({ place }: { place: Path }): JSX.Element {
  return (
    <div class={isDropPlace(place) ? "gap drop-here" : "gap"} {...dropHandlers(() => place)}>
      <button
        type="button"
        tabIndex={-1}
        aria-label="Insert a step here"
        title="Insert a step here"
        onClick={() => (addingAt.value = place)}
      >
        <Icon name="add" />
      </button>
    </div>
  );
}

function StepCard({ step }: { step: Step }): JSX.Element {
  const [id, comment] = ["id", "comment"].map((name) => settingOf(step, name));
  const nearerGap = (event: DragEvent) => {
    const { top, height } = (event.currentTarget as Element).getBoundingClientRect();
    if (event.clientY < top + height / 2) return step.path;
    return step.branches[0] ? [...step.branches[0].path, 0] : sibling(step.path, 1);
  };
  const onDragStart = (event: DragEvent) => {
    event.dataTransfer?.setData("application/x-unspool-step", "");
    drag.value = { from: step.path };
  };
  return (
    <div class={isDisabled(step) ? "step disabled" : "step"}>
      <div draggable onDragStart={onDragStart} onDragEnd={() => (drag.value = null)} {...dropHandlers(nearerGap)}>
        <Card
          part={{ kind: "step", path: step.path }}
          title={typeOf(step)}
          aside={isDisabled(step) ? "disabled" : textOf(id?.[1])}
        >
          <span class="summary code">
            {summary(
              step,
              [id, comment].map((entry) => entry?.[0]),
            )}
          </span>
          {comment && <span class="comment">{textOf(comment[1])}</span>}
          <StepCounts stages={countsOf(step)} />
        </Card>
      </div>
      {step.branches.map((branch, which) => (
        <div class="branch">
          <span aria-hidden="true">{which === 0 ? "then" : "else"}</span>
          <List list={branch} label={which === 0 ? "Then" : "Else"} />
        </div>
      ))}
    </div>
  );
}

type CardProps = { part: Chosen; title: string; aside?: string; isEnd?: boolean; children: ComponentChildren };

function Card({ part, title, aside, isEnd, children }: CardProps): JSX.Element {
  const errors = problemsOf(part).length;
  const choose = () => isSameChoice(part, chosen.value) || (chosen.value = part);
  const onKeyDown = (event: KeyboardEvent) => {
    const key = (event.altKey ? "alt+" : "") + (event.ctrlKey || event.metaKey ? "ctrl+" : "") + event.key;
    const [action, distance] = [KEYS[key], { ArrowUp: -1, ArrowDown: 1 }[key]];
    if (!action && !distance) return;
    event.preventDefault();
    const cards = [...document.querySelectorAll<HTMLElement>(".card")];
    const neighbour = distance && cards[cards.indexOf(event.currentTarget as HTMLElement) + distance];
    if (neighbour) neighbour.focus();
    else void action?.();
  };
  const isChosen = isSameChoice(part, chosen.value);
  return (
    <div
      role="button"
      class={`card${isEnd ? " end" : ""}${errors > 0 ? " broken" : ""}`}
      tabIndex={isChosen ? 0 : -1}
      aria-current={isChosen}
      onClick={choose}
      onFocus={(event) => event.currentTarget.matches(":focus-visible") && choose()}
      onKeyDown={onKeyDown}
    >
      <span class="title">
        <b>{title}</b>
        <span class="aside">{aside}</span>
        {errors > 0 && <span class="badge error">{counted(errors, "error")}</span>}
      </span>
      {children}
    </div>
  );
}

function focusChosen(): void {
  document.querySelector<HTMLElement>(".card[aria-current=true]")?.focus();
}

function isDropPlace(place: Path): boolean {
  return drag.value?.over !== undefined && isSamePath(drag.value.over, place);
}

function dropHandlers(
  placeOf: (event: DragEvent) => Path,
): Record<"onDragOver" | "onDrop", (event: DragEvent) => void> {
  return {
    onDragOver(event) {
      const over = placeOf(event);
      // An `if` cannot go inside itself.
      if (!drag.value || (startsWith(over, drag.value.from) && over.length > drag.value.from.length)) return;
      event.preventDefault();
      if (!isDropPlace(over)) drag.value = { ...drag.value, over };
    },
    onDrop(event) {
      if (drag.value) moveTo(drag.value.from, placeOf(event));
      drag.value = null;
    },
  };
}
