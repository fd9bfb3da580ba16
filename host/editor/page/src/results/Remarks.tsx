// The records that failed, made no output or drew a note.

import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Remark, RemarkKind } from "../api.ts";
import { countsInFocus, type Preview } from "../state/preview.ts";
import { Words, figure } from "../ui/Words.tsx";
import { Record } from "./Json.tsx";
import { Pager, usePaging } from "./Pager.tsx";
import { useReply } from "./useReply.ts";

const KINDS: Record<RemarkKind, string> = {
  failed: "Failed",
  passed: "Failed, and went on unchanged",
  skipped: "Skipped",
  noted: "Note",
};

export function Remarks({ result }: { result: Preview }): JSX.Element {
  const paging = usePaging(20);
  const [isFull, setFull] = useState(false);
  const { reply } = useReply("remarks", { preview: result.id, page: paging.page, is_full: isFull });
  const tallies = countsInFocus(result).flatMap((counts) =>
    (Object.keys(KINDS) as RemarkKind[]).flatMap((kind) =>
      Object.entries(counts[kind]).map(([reason, count]) => ({ step: counts.id, kind, reason, count })),
    ),
  );
  if (tallies.length === 0) return <p class="empty">No record failed or was skipped here.</p>;
  return (
    <>
      <table class="tallies" aria-label="Reasons">
        <tbody>
          {tallies.map(({ step, kind, reason, count }) => (
            <tr>
              <td>{figure(count)}</td>
              <td class={kind}>{KINDS[kind]}</td>
              <td>{step}</td>
              <td>
                <Words text={reason} />
              </td>
            </tr>
          ))}
        </tbody>
      </table>
      {reply && reply.total > 0 && (
        <div class="view-bar">
          <Pager paging={paging} total={reply.total} noun="record" />
          <button type="button" class="link" aria-expanded={isFull} onClick={() => setFull(!isFull)}>
            {isFull ? "Show less of each" : "Show more of each"}
          </button>
        </div>
      )}
      <ol class="groups">
        {reply?.remarks.map((remark) => (
          <li class="one-record">
            <div class="caption">
              <Origin origin={remark} />
            </div>
            <Reason remark={remark} namesStep />
            {remark.record.lines[0]?.text && <Record shown={remark.record} />}
          </li>
        ))}
      </ol>
    </>
  );
}

export function Origin({ origin: { file, line } }: { origin: { file: string; line: number } }): JSX.Element {
  return (
    <span class="origin" title={file}>
      {file.split("/").at(-1)}, line {figure(line)}
    </span>
  );
}

export function Reason({
  remark: { kind, step, reason },
  namesStep,
}: {
  remark: Remark;
  namesStep: boolean;
}): JSX.Element {
  return (
    <p class={`reason ${kind}`}>
      <b>
        {KINDS[kind]}
        {namesStep && ` in ${step}`}:{" "}
      </b>
      <Words text={reason} />
    </p>
  );
}
