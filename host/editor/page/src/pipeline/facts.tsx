// What a card says of its step.

import type { JSX } from "preact";
import type { Counts, Step } from "../api.ts";
import { total } from "../state/preview.ts";
import { figure } from "../ui/Words.tsx";
import { entriesOf, isSameName, spell } from "../values.ts";

const SHOWN_ELSEWHERE = ["type", "function", "disabled"];

/** Its first option says most, and needs no name. */
export function summary(step: Pick<Step, "settings">, alsoShown: (string | undefined)[] = []): string {
  return entriesOf(step.settings)
    .filter(([key]) => !alsoShown.includes(key) && !SHOWN_ELSEWHERE.some((name) => isSameName(key, name)))
    .map(
      ([key, value], index) =>
        (index === 0 && /^(field|key|condition)s?$/.test(key) ? "" : `${key}=`) + spell(value, true),
    )
    .join("  ");
}

export function StepCounts({ stages }: { stages: Counts[] }): JSX.Element | null {
  const [first, last] = [stages[0], stages.at(-1)];
  if (!first || !last) return null;
  return (
    <span class="counts">
      <span>
        {figure(first.records_in)} in, {figure(last.records_out)} out
      </span>
      <Count count={total(stages, "failed", "passed")} kind="failed" />
      <Count count={total(stages, "skipped")} kind="skipped" />
      {stages.some((stage) => stage.unmatched.length > 0) && <span class="skipped">path not found</span>}
    </span>
  );
}

export function Count({ count, kind }: { count: number; kind: "failed" | "skipped" }): JSX.Element | null {
  return count > 0 ? <span class={kind}>{`${figure(count)} ${kind}`}</span> : null;
}
