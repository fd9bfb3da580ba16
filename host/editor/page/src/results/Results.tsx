// The right pane: what the chosen part did with the sample.

import type { JSX } from "preact";
import { stepAt, typeOf } from "../outline.ts";
import { settingsTab } from "../settings/Settings.tsx";
import { kept } from "../state/kept.ts";
import { chosen, isYaml } from "../state/manifest.ts";
import { countsInFocus, isRunning, log, ownerOf, preview, problems, total, type Preview } from "../state/preview.ts";
import { setAsideFailures } from "../state/steps.ts";
import { Banner } from "../ui/Banner.tsx";
import { Tabs } from "../ui/Tabs.tsx";
import { Words, counted, sentence } from "../ui/Words.tsx";
import { Records } from "./Records.tsx";
import { Remarks } from "./Remarks.tsx";
import { Structure } from "./Structure.tsx";
import { Table } from "./Table.tsx";

const TABS = ["Records", "Table", "Structure", "Failed and skipped", "Log"] as const;
type Tab = (typeof TABS)[number];

const inputTab = kept<Tab>("inputTab", "Structure");
const stepTab = kept<Tab>("stepTab", "Records");

const MAX_PROBLEMS = 4;

export function Results(): JSX.Element {
  const [result, tab] = [preview.value, chosen.value.kind === "input" ? inputTab : stepTab];
  const isStale = problems.value.length > 0 && result !== null && tab.value !== "Log" && tab.value !== "Structure";
  const counts = {
    "Failed and skipped": total(result ? countsInFocus(result) : [], "failed", "passed", "skipped", "noted"),
    Log: log.value.length,
  };
  return (
    <section class="results" aria-label="Results" aria-busy={isRunning.value}>
      <div class="pane-head">
        <Tabs label="Results view" names={TABS} current={tab} counts={counts} />
        <span class="spacer" />
        {isStale && <span class="badge warning">Stale: {subject(result)}</span>}
        {result?.sample.first && (
          <span class="badge" title="The data goes on. The command runs all of it.">
            Sample: first {counted(result.sample.first, "record")}
          </span>
        )}
      </div>
      <div class="banners" aria-live="polite">
        {problems.value.length > 0 ? <AllProblems /> : result && <Warnings result={result} />}
      </div>
      <div
        class={isStale ? "pane-body stale" : "pane-body"}
        role="tabpanel"
        aria-label={tab.value}
        tabIndex={0}
        key={JSON.stringify([tab.value, result?.chosen])}
      >
        {tab.value === "Structure" && <Structure />}
        {tab.value === "Log" && <Log />}
        {!result && problems.value.length > 0 && tab.value !== "Log" && tab.value !== "Structure" && (
          <p class="empty">Results appear once the errors are mended.</p>
        )}
        {result && tab.value === "Records" && <Records result={result} />}
        {result && tab.value === "Table" && <Table result={result} />}
        {result && tab.value === "Failed and skipped" && <Remarks result={result} />}
      </div>
    </section>
  );
}

function subject({ chosen, outline }: Preview): string {
  const step = chosen.kind === "step" ? stepAt(outline, chosen.path) : undefined;
  return step ? typeOf(step) : chosen.kind;
}

function AllProblems(): JSX.Element {
  const more = problems.value.length - MAX_PROBLEMS;
  return (
    <Banner tone="error">
      {problems.value.slice(0, MAX_PROBLEMS).map((problem) => (
        <button
          type="button"
          class="link"
          onClick={() =>
            isYaml.value && problem.path.length > 0 ? (chosen.value = ownerOf(problem)) : (settingsTab.value = "YAML")
          }
        >
          {problem.span && <span class="line-number">Line {problem.span.line}</span>}
          <Words text={problem.help ? `${problem.message}; ${problem.help}` : problem.message} />
        </button>
      ))}
      {more > 0 && `and ${more} more`}
    </Banner>
  );
}

function Warnings({ result }: { result: Preview }): JSX.Element {
  const { stop } = result;
  const setAside = (
    <button
      type="button"
      onClick={() => setAsideFailures(result.steps.find(({ counts }) => counts.id === stop?.step)?.written_at ?? [])}
    >
      Set failed records aside
    </button>
  );
  return (
    <>
      {stop && (
        <Banner tone="error" action={stop.kind === "policy" && setAside}>
          <b>{stop.kind === "time" ? "The preview was stopped: " : "The run stops here: "}</b>
          <Words text={stop.message} />
        </Banner>
      )}
      {countsInFocus(result).flatMap(({ id, unmatched }) =>
        unmatched.map((path) => (
          <Banner tone="warning">
            <Words text={result.chosen.kind === "step" ? sentence(path) : `In \`${id}\`, ${path}`} />
          </Banner>
        )),
      )}
      {result.chosen.kind === "output" &&
        result.output.notes.map((note) => (
          <Banner tone="warning">
            <Words text={sentence(note)} />
          </Banner>
        ))}
      {result.is_partial && (
        <Banner tone="warning">
          There are more records than the editor keeps. All are counted, and the first are shown.
        </Banner>
      )}
    </>
  );
}

function Log(): JSX.Element {
  if (log.value.length === 0)
    return <p class="empty">What plugins log or print appears here, and so do their crashes.</p>;
  return (
    <ol class="log">
      {log.value.map(({ step, level, message }) => (
        <li>
          <span class={`level ${level}`}>{level}</span>
          <b>{step}</b>
          <span>{message}</span>
        </li>
      ))}
    </ol>
  );
}
