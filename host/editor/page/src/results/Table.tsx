import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import type { Endpoints } from "../api.ts";
import type { Preview } from "../state/preview.ts";
import { Words, counted, figure } from "../ui/Words.tsx";
import { Json } from "./Json.tsx";
import { Pager, usePaging } from "./Pager.tsx";
import { useReply } from "./useReply.ts";

export function Table({ result }: { result: Preview }): JSX.Element | null {
  const paging = usePaging(30);
  const { reply, error } = useReply("table", { preview: result.id, page: paging.page });
  const grid = useMemo(() => reply && <Grid reply={reply} start={paging.page.start} />, [reply]);
  if (error)
    return (
      <p class="empty">
        <Words text={error} />
      </p>
    );
  if (!reply) return null;
  if (reply.total === 0) return <p class="empty">There are no rows.</p>;
  const { columns, column_count, total } = reply;
  return (
    <div class="table-view">
      <div class="view-bar">
        <Pager paging={paging} total={total} noun="row" />
        <span>
          {(columns.length < column_count ? `the first ${columns.length} of ` : "") + counted(column_count, "column")}
        </span>
      </div>
      <div class="table" role="group" aria-label="Rows" tabIndex={0}>
        {grid}
      </div>
    </div>
  );
}

function Grid({ reply: { columns, rows }, start }: { reply: Endpoints["table"][1]; start: number }): JSX.Element {
  return (
    <table>
      <thead>
        <tr>
          <td />
          {columns.map((name) => (
            <th scope="col">{name}</th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map(({ cells, error }, position) => {
          const byColumn = new Map(cells);
          const cell = (json = "") => (
            <td class={/^[-\d]/.test(json) ? "right" : undefined}>
              <Json text={json} />
            </td>
          );
          return (
            <tr>
              <th scope="row">{figure(start + position + 1)}</th>
              {error ? (
                <td class="failed" colSpan={columns.length}>
                  <Words text={`This record cannot be a row: ${error}`} />
                </td>
              ) : (
                columns.map((_, column) => cell(byColumn.get(column)))
              )}
            </tr>
          );
        })}
      </tbody>
    </table>
  );
}
