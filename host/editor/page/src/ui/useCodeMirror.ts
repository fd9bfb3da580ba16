import { Annotation, EditorState, type Extension } from "@codemirror/state";
import { EditorView } from "@codemirror/view";
import type { RefObject } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

const fromOutside = Annotation.define<true>();
const nonce = document.querySelector("script")?.nonce ?? "";

export type CodeMirror = {
  parent: RefObject<HTMLDivElement | null>;
  view: RefObject<EditorView | null>;
  show: (text: string) => void;
};

/** `extensions` is called once. `onChange` hears only of what the user does. */
export function useCodeMirror(
  initial: string,
  onChange: (text: string) => void,
  extensions: () => Extension,
): CodeMirror {
  const parent = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);
  const latest = useRef(onChange);
  latest.current = onChange;

  useLayoutEffect(() => {
    const listener = EditorView.updateListener.of(({ docChanged, transactions, state }) => {
      if (docChanged && !transactions.some((change) => change.annotation(fromOutside)))
        latest.current(state.doc.toString());
    });
    // Other line ends stay in the text as they are.
    const always = [listener, EditorView.cspNonce.of(nonce), EditorState.lineSeparator.of("\n")];
    const made = (view.current = new EditorView({
      doc: initial,
      parent: parent.current ?? undefined,
      extensions: [always, extensions()],
    }));
    return () => made.destroy();
  }, []);

  /** Replaces only what differs, so that the cursor and the scroll position stay. */
  const show = (text: string) => {
    const old = view.current?.state.doc.toString() ?? text;
    if (old === text) return;
    let [from, tail] = [0, 0];
    while (from < old.length && old[from] === text[from]) from++;
    while (tail < Math.min(old.length, text.length) - from && old.at(-1 - tail) === text.at(-1 - tail)) tail++;
    const changes = { from, to: old.length - tail, insert: text.slice(from, text.length - tail) };
    view.current?.dispatch({
      changes,
      selection: view.current.hasFocus ? { anchor: text.length - tail } : undefined,
      annotations: fromOutside.of(true),
    });
  };
  return { parent, view, show };
}
