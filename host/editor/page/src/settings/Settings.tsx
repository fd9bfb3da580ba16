// The middle pane: the chosen part's form, or the whole manifest as YAML.

import type { JSX } from "preact";
import type { Step } from "../api.ts";
import { isDisabled, typeOf } from "../outline.ts";
import { kept } from "../state/kept.ts";
import { chosen, chosenStep, isYaml, outline } from "../state/manifest.ts";
import { problemsOf } from "../state/preview.ts";
import { manifestFields, session } from "../state/session.ts";
import { duplicate, move, nextPlace, remove, toggleDisabled } from "../state/steps.ts";
import { catalog, stepType } from "../state/types.ts";
import { IconButton } from "../ui/Icon.tsx";
import { Tabs } from "../ui/Tabs.tsx";
import { Words } from "../ui/Words.tsx";
import { entryOf } from "../values.ts";
import { completions } from "./completions.ts";
import { DataSource } from "./DataSource.tsx";
import { Form } from "./Form.tsx";
import { YamlView } from "./YamlView.tsx";

const TABS = ["Settings", "YAML"] as const;

export const settingsTab = kept<(typeof TABS)[number]>("settingsTab", "Settings");

export function Settings(): JSX.Element {
  const step = chosenStep.value;
  const form = step ? (
    <StepForm key={step.path.join()} step={step} />
  ) : chosen.value.kind === "input" ? (
    <InputForm />
  ) : (
    <OutputForm />
  );
  return (
    <section class={settingsTab.value === "YAML" ? "settings wide" : "settings"} aria-label="Manifest">
      <div class="pane-head">
        <Tabs label="Manifest view" names={TABS} current={settingsTab} />
        {step && isYaml.value && <StepActions step={step} />}
      </div>
      <div class="pane-body" role="tabpanel" aria-label={settingsTab.value}>
        {settingsTab.value === "YAML" ? (
          <YamlView />
        ) : isYaml.value ? (
          form
        ) : (
          <p class="empty">The forms return once the YAML is mended.</p>
        )}
      </div>
    </section>
  );
}

function StepActions({ step }: { step: Step }): JSX.Element {
  return (
    <div class="actions" role="group" aria-label="The chosen step">
      <IconButton
        icon="up"
        label="Move up"
        keys="Alt+↑"
        disabled={!nextPlace(step.path, -1)}
        onClick={() => move(-1)}
      />
      <IconButton
        icon="down"
        label="Move down"
        keys="Alt+↓"
        disabled={!nextPlace(step.path, 1)}
        onClick={() => move(1)}
      />
      <IconButton icon="copy" label="Duplicate" keys="Ctrl+D" onClick={duplicate} />
      <IconButton
        icon={isDisabled(step) ? "play" : "pause"}
        label={isDisabled(step) ? "Enable" : "Disable"}
        keys="Ctrl+/"
        onClick={toggleDisabled}
      />
      <IconButton icon="trash" label="Delete" keys="Delete" onClick={remove} />
    </div>
  );
}

function Heading({ title, summary }: { title: string; summary: string | undefined }): JSX.Element {
  return (
    <div class="heading">
      <h2>{title}</h2>
      {summary && (
        <p>
          <Words text={summary} />
        </p>
      )}
    </div>
  );
}

function StepForm({ step }: { step: Step }): JSX.Element {
  const type = entryOf(step.settings, "type")
    ? stepType(typeOf(step))
    : { summary: "A table function", fields: session.forms.table_function };
  const shared = session.forms.step.filter(({ names }) => names[0] !== "type" && names[0] !== "disabled");
  const problems = problemsOf(chosen.value).map((problem) => ({
    ...problem,
    path: problem.path.slice(step.written_at.length),
  }));
  return (
    <div class="form">
      <Heading
        title={typeOf(step)}
        summary={catalog.value ? type?.summary : "Compiling the steps, which is done only once…"}
      />
      {catalog.value && (
        <Form
          path={step.path}
          map={step.settings}
          fields={type?.fields ?? []}
          shared={shared}
          hidden={["type", "disabled"]}
          problems={problems}
          complete={completions(step)}
        />
      )}
    </div>
  );
}

function InputForm(): JSX.Element {
  return (
    <div class="form">
      <Heading title="Input" summary="The data to try the pipeline on, and how to read it" />
      <DataSource />
      <Form
        path={[]}
        map={outline.value.settings}
        fields={manifestFields("input")}
        problems={problemsOf(chosen.value)}
        complete={completions("input")}
      />
    </div>
  );
}

function OutputForm(): JSX.Element {
  const fields = manifestFields("output", "on_error", "dead_letter", "limits");
  return (
    <div class="form">
      <Heading title="Output" summary="How records are written, and what becomes of those that fail" />
      <Form
        path={[]}
        map={outline.value.settings}
        fields={fields}
        problems={problemsOf(chosen.value)}
        complete={completions("input")}
      />
    </div>
  );
}
