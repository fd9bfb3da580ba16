// Each input record beside the records that it became.

import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Group } from "../api.ts";
import { countsInFocus, type Preview } from "../state/preview.ts";
import { Icon } from "../ui/Icon.tsx";
import { Words, figure } from "../ui/Words.tsx";
import { Record } from "./Json.tsx";
import { Pager, usePaging } from "./Pager.tsx";
import { Origin, Reason } from "./Remarks.tsx";
import { useReply } from "./useReply.ts";

const INPUTS_SHOWN = 10;
const OUTPUTS_SHOWN = 3;

export function Records({ result }: { result: Preview }): JSX.Element | null {
  const paging = usePaging(INPUTS_SHOWN);
  const { reply, error } = useReply("records", {
    preview: result.id,
    page: paging.page,
    outputs: { start: 0, count: OUTPUTS_SHOWN },
  });
  if (error)
    return (
      <p class="empty">
        <Words text={error} />
      </p>
    );
  if (countsInFocus(result).length === 0) return <p class="empty">This step is disabled, so records pass it by.</p>;
  if (!reply) return null;
  if (reply.total === 0)
    return (
      <p class="empty">{result.chosen.kind === "step" ? "No record reaches this step." : "There are no records."}</p>
    );
  return (
    <>
      <div class="view-bar">
        <Pager paging={paging} total={reply.total} noun="record" />
        {result.chosen.kind !== "input" && (
          <span class="legend">
            <del>removed</del>
            <mark>changed</mark>
            <ins>added</ins>
          </span>
        )}
      </div>
      <ol class="groups">
        {reply.groups.map((group) => (
          <Pair key={group.position} result={result} first={group} />
        ))}
      </ol>
    </>
  );
}

function Pair({ result, first }: { result: Preview; first: Group }): JSX.Element {
  const paging = usePaging(OUTPUTS_SHOWN);
  const [isFull, setFull] = useState(false);
  const own = { preview: result.id, page: { start: first.position, count: 1 }, outputs: paging.page, is_full: isFull };
  const group = useReply("records", isFull || paging.page.start > 0 ? own : null).reply?.groups[0] ?? first;
  const hasOutputs = result.chosen.kind !== "input";
  const silence = result.stop
    ? "The run stopped before anything came of it."
    : result.joins_records
      ? "It was joined to an earlier record."
      : "No record.";
  return (
    <li class={hasOutputs ? "pair-of-records" : "one-record"}>
      <div class="before">
        <div class="caption">
          <Origin origin={group} />
          {(isFull || [group.record, ...group.outputs].some((shown) => shown.is_shortened)) && (
            <button type="button" class="link" aria-expanded={isFull} onClick={() => setFull(!isFull)}>
              {isFull ? "Show less" : "Show more"}
            </button>
          )}
        </div>
        <Record shown={group.record} />
      </div>
      {hasOutputs && <Icon name="arrow" />}
      {hasOutputs && (
        <div class="after">
          <div class="caption">
            <Pager paging={paging} total={group.outputs_kept} noun="output" />
            {group.route && (
              <span class="badge accent">
                {group.route === "past" ? "passed by: the filter is not true" : `took ${group.route}`}
              </span>
            )}
            {group.outputs_made > group.outputs_kept && <span>kept of {figure(group.outputs_made)}</span>}
          </div>
          {group.outputs.map((shown) => (shown.is_same ? <p class="reason">Unchanged</p> : <Record shown={shown} />))}
          {group.remarks.map((remark) => (
            <Reason remark={remark} namesStep={countsInFocus(result).length > 1} />
          ))}
          {group.outputs_made === 0 && group.remarks.length === 0 && <p class="reason">{silence}</p>}
        </div>
      )}
    </li>
  );
}
