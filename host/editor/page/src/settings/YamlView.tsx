import { defaultKeymap, indentWithTab } from "@codemirror/commands";
import { yaml } from "@codemirror/lang-yaml";
import { syntaxHighlighting } from "@codemirror/language";
import { setDiagnostics, type Diagnostic } from "@codemirror/lint";
import type { Text } from "@codemirror/state";
import { EditorView, highlightActiveLine, keymap, lineNumbers } from "@codemirror/view";
import { tagHighlighter, tags } from "@lezer/highlight";
import type { JSX } from "preact";
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import type { Problem } from "../api.ts";
import { replaceText, stopTyping, text } from "../state/manifest.ts";
import { problems } from "../state/preview.ts";
import { useCodeMirror } from "../ui/useCodeMirror.ts";

/** After a pause this long, typing is another change to undo. */
const PAUSE = 1000;

const COLOURS = tagHighlighter([
  { tag: tags.propertyName, class: "key" },
  { tag: tags.string, class: "string" },
  { tag: tags.comment, class: "note" },
  { tag: tags.labelName, class: "number" },
  { tag: tags.punctuation, class: "punctuation" },
]);

export function YamlView(): JSX.Element {
  const underWay = useRef(0);
  const pause = useRef<ReturnType<typeof setTimeout>>(undefined);
  const onChange = async (typed: string) => {
    clearTimeout(pause.current);
    pause.current = setTimeout(stopTyping, PAUSE);
    underWay.current++;
    await replaceText(typed, "yaml");
    underWay.current--;
  };
  const { parent, view, show } = useCodeMirror(text.value, onChange, () => [
    yaml(),
    syntaxHighlighting(COLOURS),
    lineNumbers(),
    highlightActiveLine(),
    keymap.of([indentWithTab, ...defaultKeymap]),
    EditorView.lineWrapping,
    EditorView.contentAttributes.of({ "aria-label": "The manifest as YAML. To leave it, press Escape and then Tab" }),
  ]);
  // While a keystroke is on its way, the view is ahead of the text.
  useLayoutEffect(() => void (underWay.current === 0 && show(text.value)), [text.value]);
  useEffect(() => {
    const state = view.current?.state;
    if (state)
      view.current?.dispatch(
        setDiagnostics(
          state,
          problems.value.flatMap((problem) => marks(problem, state.doc)),
        ),
      );
  }, [problems.value]);
  return <div class="yaml" ref={parent} />;
}

function marks({ span, message, help }: Problem, doc: Text): Diagnostic[] {
  // Columns count characters, and CodeMirror counts halves of them.
  const offset = (number: number, column: number) => {
    const line = doc.line(Math.min(number, doc.lines));
    return (
      line.from +
      Array.from(line.text)
        .slice(0, column - 1)
        .join("").length
    );
  };
  if (!span) return [];
  const [from, to] = [offset(span.line, span.column), offset(span.end_line, span.end_column)];
  return [{ from, to: Math.max(from, to), severity: "error", message: help ? `${message}; ${help}` : message }];
}
