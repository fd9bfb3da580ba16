// What leaves the editor: a command, the sample's result, and a snapshot case.

import { useSignal } from "@preact/signals";
import type { JSX } from "preact";
import { call, messageOf } from "../api.ts";
import { useReply } from "../results/useReply.ts";
import { data, draft } from "../state/data.ts";
import { isUnsaved, saved } from "../state/disk.ts";
import { outline } from "../state/manifest.ts";
import { tell } from "../state/notice.ts";
import { preview } from "../state/preview.ts";
import { Banner } from "../ui/Banner.tsx";
import { Dialog } from "../ui/Dialog.tsx";
import { Words, counted } from "../ui/Words.tsx";
import { entryOf, textOf } from "../values.ts";

export type OnwardProps = { onClose: () => void };

const FORMATS = { jsonl: "JSON Lines", array: "JSON array", csv: "CSV", tsv: "TSV", parquet: "Parquet" };

type Action = { submit: () => Promise<void>; footer: JSX.Element };

/** A dialog's one action, which returns what to tell the user. If it fails the dialog stays, and says why. */
function useAction(label: string, onClose: () => void, work: () => Promise<string>): Action {
  const error = useSignal("");
  const submit = async () => {
    try {
      tell(await work());
      onClose();
    } catch (failure) {
      error.value = messageOf(failure);
    }
  };
  const footer = (
    <>
      <div role="alert">
        {error.value && (
          <Banner tone="error">
            <Words text={error.value} />
          </Banner>
        )}
      </div>
      <footer>
        <button class="primary">{label}</button>
      </footer>
    </>
  );
  return { submit, footer };
}

function sampleInWords(): string {
  const first = preview.value?.sample.first;
  return first ? `the first ${counted(first, "record")} of ${data.value.name}` : data.value.name;
}

export function CommandDialog({ onClose }: OnwardProps): JSX.Element {
  const { reply: command } = useReply("command", { ...draft.value, file: data.value.isFile ? data.value.name : null });
  const { submit, footer } = useAction("Copy", onClose, async () => {
    await navigator.clipboard.writeText(command ?? "");
    return "Copied the command";
  });
  return (
    <Dialog title="Run it on all the data" onClose={onClose} onSubmit={submit}>
      <p>
        In the folder where the editor was started.{" "}
        {!data.value.isFile && "It reads standard input, or the files that you add. "}
        Add <code>-o rows.csv</code> or <code>-o rows.parquet</code> for a table.
      </p>
      <pre class="command">{command}</pre>
      {(isUnsaved.value || saved.value.text === null) && (
        <Banner tone="warning">It runs the manifest's file, so save first.</Banner>
      )}
      {footer}
    </Dialog>
  );
}

export function DownloadDialog({ onClose }: OnwardProps): JSX.Element {
  const format = useSignal(
    textOf(entryOf(entryOf(outline.value.settings, "output")?.[1], "format")?.[1])?.toLowerCase() ?? "jsonl",
  );
  const { submit, footer } = useAction("Download", onClose, async () => {
    const { name, written, notes } = await call("result", { ...draft.value, format: format.value });
    Object.assign(document.createElement("a"), { href: "api/download", download: name }).click();
    return [`${name} has ${counted(written, "record")}`, ...notes].join("; ");
  });
  return (
    <Dialog title="Download the result" onClose={onClose} onSubmit={submit}>
      <p>What the whole pipeline makes of {sampleInWords()}.</p>
      <label>
        Format
        <select value={format.value} onChange={(event) => (format.value = event.currentTarget.value)}>
          {Object.entries(FORMATS).map(([value, name]) => (
            <option value={value}>{name}</option>
          ))}
        </select>
      </label>
      {footer}
    </Dialog>
  );
}

export function CaseDialog({ onClose }: OnwardProps): JSX.Element {
  const name = useSignal("");
  const { submit, footer } = useAction("Save the case", onClose, async () => {
    const { folder, unread } = await call("case", { ...draft.value, name: name.value });
    return `Saved \`${folder}\`${unread > 0 ? `, without ${counted(unread, "record")} that could not be read` : ""}`;
  });
  return (
    <Dialog title="Save a snapshot case" onClose={onClose} onSubmit={submit}>
      <p>
        The pipeline, {sampleInWords()} and the result go in a folder under <code>cases</code>, beside the manifest.{" "}
        <code>unspool test</code> then tells if the result ever changes.
      </p>
      <label>
        Name
        <input required value={name.value} onInput={(event) => (name.value = event.currentTarget.value)} />
      </label>
      {footer}
    </Dialog>
  );
}
