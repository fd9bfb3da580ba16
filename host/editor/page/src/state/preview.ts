// Runs the draft whenever anything that it depends on changes.

import { batch, effect, signal } from "@preact/signals";
import { call, messageOf } from "../api.ts";
import type { Chosen, Counts, LogLine, Outline, Problem, RemarkKind, Result, Step } from "../api.ts";
import { isSamePath, stepAround, stepAt, typeOf } from "../outline.ts";
import { draft } from "./data.ts";
import { filesVersion } from "./disk.ts";
import { chosen, outline } from "./manifest.ts";

/** A result, with what it is of. */
export type Preview = Result & { chosen: Chosen; outline: Outline };

/** The last good one. It is stale while there are problems. */
export const preview = signal<Preview | null>(null);
export const problems = signal<Problem[]>([]);
export const log = signal<LogLine[]>([]);
export const isRunning = signal(false);

export function watchDraft(): void {
  effect(() => {
    void filesVersion.value;
    const [request, subject] = [new AbortController(), { chosen: chosen.value, outline: outline.peek() }];
    isRunning.value = true;
    void call("preview", { ...draft.value, chosen: subject.chosen }, request.signal)
      .catch((error: unknown) => {
        const problem = { message: messageOf(error), help: null, span: null, path: [], missing_key: null };
        return { problems: [problem], result: null, log: [] };
      })
      .then((reply) => {
        if (request.signal.aborted) return;
        batch(() => {
          [problems.value, log.value, isRunning.value] = [reply.problems, reply.log, false];
          if (reply.result) preview.value = { ...reply.result, ...subject };
        });
      });
    // This also stops a plugin that hangs.
    return () => request.abort();
  });
}

/** Those of each stage that the step gave: a table function can give several, and a disabled step none. */
export function countsOf(step: Step): Counts[] {
  const then = preview.value && stepAt(preview.value.outline, step.path);
  if (!preview.value || !then || typeOf(then) !== typeOf(step)) return [];
  return preview.value.steps
    .filter((stage) => isSamePath(stage.written_at, then.written_at))
    .map((stage) => stage.counts);
}

export function countsInFocus(result: Preview): Counts[] {
  const steps = result.steps.filter((stage) => stage.is_in_focus).map((stage) => stage.counts);
  return { input: [result.input], step: steps, output: [result.input, ...steps, outputCounts(result)] }[
    result.chosen.kind
  ];
}

export function outputCounts({ written, output: { failed } }: Result): Counts {
  return {
    id: "output",
    records_in: written,
    records_out: written,
    failed,
    passed: {},
    skipped: {},
    noted: {},
    unmatched: [],
  };
}

export function total(all: Counts[], ...kinds: RemarkKind[]): number {
  return all
    .flatMap((counts) => kinds.flatMap((kind) => Object.values(counts[kind])))
    .reduce((sum, count) => sum + count, 0);
}

/** The part of the pipeline whose form shows the problem. */
export function ownerOf(problem: Problem): Chosen {
  const step = stepAround(outline.value, problem.path);
  if (step) return { kind: "step", path: step.path };
  return { kind: String(problem.path[0]).toLowerCase() === "input" ? "input" : "output" };
}

export function isSameChoice(a: Chosen, b: Chosen): boolean {
  return a.kind === "step" && b.kind === "step" ? isSamePath(a.path, b.path) : a.kind === b.kind;
}

export function problemsOf(owner: Chosen): Problem[] {
  return problems.value.filter((problem) => problem.path.length > 0 && isSameChoice(ownerOf(problem), owner));
}
