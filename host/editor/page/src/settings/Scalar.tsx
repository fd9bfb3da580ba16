// A box to type one value in.

import { autocompletion, closeCompletion, startCompletion } from "@codemirror/autocomplete";
import { standardKeymap } from "@codemirror/commands";
import { EditorView, keymap, placeholder as showPlaceholder, tooltips } from "@codemirror/view";
import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Control, Value } from "../api.ts";
import { useCodeMirror } from "../ui/useCodeMirror.ts";
import { plain, spell, text, textOf } from "../values.ts";
import type { Complete } from "./completions.ts";

export type InputProps = {
  label: string;
  describedBy: string;
  isInvalid: boolean;
  placeholder?: string;
  value: Value | undefined;
  complete: Complete;
  onChange: (value: Value | undefined) => void;
};

type ScalarProps = InputProps & { control: Control };

export function Scalar(props: ScalarProps): JSX.Element {
  return props.control.kind === "path" || props.control.kind === "expression" ? (
    <Code {...props} />
  ) : (
    <Text {...props} />
  );
}

function valueOf(typed: string, { kind }: Control): Value | undefined {
  if (typed === "") return undefined;
  if (kind === "any" || /^!env [A-Za-z_]\w*$/.test(typed)) return { yaml: typed };
  return kind === "number" || kind === "expression" ? plain(typed) : text(typed);
}

function typedAs(value: Value | undefined): string {
  return value && "yaml" in value ? value.yaml : (textOf(value) ?? "");
}

function Text({ control, label, describedBy, isInvalid, placeholder, value, onChange }: ScalarProps): JSX.Element {
  const shown = control.kind === "any" ? spell(value) : typedAs(value);
  const isEmptyText = control.kind === "text" && value !== undefined && shown === "";
  return (
    <div class="text-box">
      <textarea
        rows={1}
        spellcheck={false}
        inputMode={control.kind === "number" ? "decimal" : undefined}
        aria-label={label}
        aria-describedby={describedBy}
        aria-invalid={isInvalid}
        placeholder={isEmptyText ? "empty text" : placeholder}
        value={shown}
        onInput={(event) => onChange(valueOf(event.currentTarget.value, control))}
        onKeyDown={(event) => event.key === "Enter" && !event.shiftKey && event.preventDefault()}
      />
      {control.kind === "text" && shown === "" && (
        <button
          type="button"
          aria-label={`Make ${label} empty text`}
          title="Empty text, which differs from not set"
          aria-pressed={isEmptyText}
          onClick={() => onChange(isEmptyText ? undefined : text(""))}
        >
          ""
        </button>
      )}
    </div>
  );
}

function Code({
  control,
  label,
  describedBy,
  isInvalid,
  placeholder,
  value,
  complete,
  onChange,
}: ScalarProps): JSX.Element {
  const shown = typedAs(value);
  const latest = useRef(complete);
  latest.current = complete;
  const { parent, view, show } = useCodeMirror(
    shown,
    (typed) => onChange(valueOf(typed, control)),
    () => {
      // The fields are asked for once each time that the box is entered.
      let source = latest.current(control);
      const offer = (_: Event, view: EditorView) => void (view.state.doc.length === 0 && startCompletion(view));
      const focus = (event: Event, view: EditorView) => {
        source = latest.current(control);
        offer(event, view);
      };
      return [
        autocompletion({ override: [(context) => source(context)], icons: false, activateOnTypingDelay: 0 }),
        keymap.of([{ key: "Enter", run: () => true }, ...standardKeymap]),
        tooltips({ parent: document.querySelector("main") ?? undefined }),
        showPlaceholder(placeholder ?? ""),
        EditorView.lineWrapping,
        EditorView.domEventHandlers({ focus, click: offer, blur: (_, view) => void closeCompletion(view) }),
        EditorView.contentAttributes.of({ "aria-label": label, "aria-describedby": describedBy }),
      ];
    },
  );
  useLayoutEffect(() => show(shown), [shown]);
  useLayoutEffect(() => view.current?.contentDOM.setAttribute("aria-invalid", String(isInvalid)), [isInvalid]);
  return <div class={isInvalid ? "code-box invalid" : "code-box"} ref={parent} />;
}
