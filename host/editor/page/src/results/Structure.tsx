// The fields of what leaves the chosen part, and the steps that could come next.

import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Offer, TreeLine } from "../api.ts";
import { typeOf } from "../outline.ts";
import { summary } from "../pipeline/facts.tsx";
import { draft } from "../state/data.ts";
import { filesVersion } from "../state/disk.ts";
import { placeAfter, takeOffer } from "../state/steps.ts";
import { Banner } from "../ui/Banner.tsx";
import { Icon, IconButton } from "../ui/Icon.tsx";
import { Words, counted } from "../ui/Words.tsx";
import { Json } from "./Json.tsx";
import { useReply } from "./useReply.ts";

export function Structure(): JSX.Element | null {
  const { reply, error } = useReply("structure", { ...draft.value, place: placeAfter() }, filesVersion.value);
  if (!reply)
    return error ? (
      <p class="empty">
        <Words text={error} />
      </p>
    ) : null;
  if (reply.records === 0) return <p class="empty">No record comes this far.</p>;
  return (
    <div class={error ? "structure stale" : "structure"} inert={error !== undefined}>
      {reply.is_abridged && (
        <Banner tone="warning">
          A record is over 4 MiB, so only the start of its long parts was looked at. Reading the items of an array as
          the records takes a document of any size.
        </Banner>
      )}
      {reply.jobs.length > 0 && (
        <>
          <h3>Ways to make a table</h3>
          <Offers offers={reply.jobs} />
        </>
      )}
      <h3>
        Fields <span>in {counted(reply.records, "record")}; choose one to see what can be done with it</span>
        {error && <span class="badge warning">Stale</span>}
      </h3>
      <Tree lines={reply.tree} />
      {reply.lacks_fields && <p class="empty">There are more fields than are listed.</p>}
    </div>
  );
}

function Tree({ lines }: { lines: TreeLine[] }): JSX.Element {
  const [open, setOpen] = useState<string>();
  const [folded, setFolded] = useState<string[]>([]);
  let hiddenBelow = Infinity;
  const row = (line: TreeLine, position: number) => {
    if (line.indent > hiddenBelow) return null;
    const [isOpen, isFolded] = [open === line.path, folded.includes(line.path)];
    hiddenBelow = isFolded ? line.indent : Infinity;
    const fold = () => setFolded(isFolded ? folded.filter((path) => path !== line.path) : [...folded, line.path]);
    return (
      <li key={line.path} class={isFolded ? "folded" : undefined} style={{ "--depth": line.indent }}>
        {(lines[position + 1]?.indent ?? 0) > line.indent && (
          <IconButton icon="next" label={`${isFolded ? "Unfold" : "Fold"} ${line.path}`} onClick={fold} />
        )}
        <button
          type="button"
          class="tree-line"
          title={line.path}
          aria-expanded={isOpen}
          onClick={() => setOpen(isOpen ? undefined : line.path)}
        >
          <span class="name">{line.name}</span>
          <span class="kinds">{line.kinds}</span>
          <span class="presence">{line.presence}</span>
          <span class="example">
            {line.holds && (
              <span class="badge accent">
                <Words text={line.holds} />
              </span>
            )}
            <Json text={line.example ?? ""} />
          </span>
        </button>
        {isOpen && <Offers offers={line.offers} />}
      </li>
    );
  };
  return (
    <ul class="tree" aria-label="Fields">
      {lines.map(row)}
    </ul>
  );
}

function Offers({ offers }: { offers: Offer[] }): JSX.Element {
  const parts = ({ items, steps }: Offer) => [
    ...(items === null ? [] : [`items ${items}`]),
    ...steps.map((settings) =>
      steps.length > 1 ? typeOf({ settings }) : `${typeOf({ settings })} ${summary({ settings })}`,
    ),
  ];
  return (
    <div class="offers">
      {offers.map((offer) => (
        <button type="button" onClick={({ detail: clicks }) => clicks < 2 && takeOffer(placeAfter(), offer)}>
          <Icon name="add" />
          <Words text={offer.title} />
          <span class="summary code">{parts(offer).join(" → ")}</span>
        </button>
      ))}
    </div>
  );
}
