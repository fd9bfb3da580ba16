import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Page } from "../api.ts";
import { IconButton } from "../ui/Icon.tsx";
import { counted, figure } from "../ui/Words.tsx";

export type Paging = { page: Page; goTo: (start: number) => void };

export function usePaging(count: number): Paging {
  const [start, goTo] = useState(0);
  return { page: { start, count }, goTo };
}

export function Pager({
  paging: { page, goTo },
  total,
  noun,
}: {
  paging: Paging;
  total: number;
  noun: string;
}): JSX.Element {
  // A change of setting may have left fewer.
  if (page.start > 0 && page.start >= total) goTo(0);
  if (total <= page.count) return <span class="pager">{counted(total, noun)}</span>;
  const end = Math.min(page.start + page.count, total);
  const jump = ({ valueAsNumber }: HTMLInputElement) =>
    goTo(Math.min(Math.max(Math.floor(valueAsNumber) || 1, 1), total) - 1);
  return (
    <span class="pager">
      <input
        type="number"
        min={1}
        max={total}
        aria-label={`First ${noun} shown`}
        value={page.start + 1}
        onChange={(event) => jump(event.currentTarget)}
      />
      to {figure(end)} of {counted(total, noun)}
      <IconButton
        icon="previous"
        label={`Previous ${noun}s`}
        disabled={page.start === 0}
        onClick={() => goTo(Math.max(page.start - page.count, 0))}
      />
      <IconButton icon="next" label={`Next ${noun}s`} disabled={end === total} onClick={() => goTo(end)} />
    </span>
  );
}
