// JSON is coloured as text and never parsed, so a number stays as it is spelt.

import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import type { Shown } from "../api.ts";

const TOKEN =
  /(?<key>"(?:\\.|[^"\\])*":)|(?<string>"(?:\\.|[^"\\])*"?)|(?<punctuation>[{}[\],]+)|(?<number>[^"{}[\],]+)/g;

/** These would hide, or turn round, the text beside them. */
const INVISIBLE = /[\u007f-\u009f\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff]/g;

export function Json({ text }: { text: string }): JSX.Element {
  const visible = text.replace(INVISIBLE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);
  return (
    <>
      {Array.from(visible.matchAll(TOKEN), ({ 0: token, groups = {} }) => (
        <span class={Object.keys(groups).find((kind) => groups[kind] !== undefined)}>{token}</span>
      ))}
    </>
  );
}

/** It is drawn again only for a new reply, and not for each change of state around it. */
export function Record({ shown }: { shown: Shown }): JSX.Element {
  return useMemo(() => <Lines shown={shown} />, [shown]);
}

function Lines({ shown }: { shown: Shown }): JSX.Element {
  return (
    <div class="record">
      {shown.lines.map(({ depth, text, note, mark }) => {
        const Line = mark === "added" ? "ins" : mark === "removed" ? "del" : mark === "changed" ? "mark" : "div";
        return (
          <Line style={{ "--depth": depth }}>
            <Json text={text} />
            {note && <span class="note">{note}</span>}
          </Line>
        );
      })}
    </div>
  );
}
