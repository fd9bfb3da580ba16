import { useSignal } from "@preact/signals";
import type { JSX } from "preact";
import { conflict, isAskingToOverwrite, isConnected, isUnsaved, load, save, saved } from "../state/disk.ts";
import { future, past, redo, undo } from "../state/manifest.ts";
import { problems } from "../state/preview.ts";
import { session } from "../state/session.ts";
import { Banner } from "../ui/Banner.tsx";
import { Dialog } from "../ui/Dialog.tsx";
import { Icon, IconButton, type IconName } from "../ui/Icon.tsx";
import { CaseDialog, CommandDialog, DownloadDialog, type OnwardProps } from "./Onward.tsx";

const ONWARD: [IconName, string, (props: OnwardProps) => JSX.Element][] = [
  ["terminal", "Command", CommandDialog],
  ["download", "Download", DownloadDialog],
  ["check", "Save as test", CaseDialog],
];

export function Header(): JSX.Element {
  const open = useSignal<number | null>(null);
  const Onward = open.value === null ? undefined : ONWARD[open.value]?.[2];
  const isBroken = problems.value.length > 0;
  const state = isUnsaved.value ? "Unsaved changes" : saved.value.text === null ? "New" : "Saved";
  return (
    <header>
      <div class="bar">
        <h1>
          <img src="icon.svg" alt="" />
          unspool
        </h1>
        <span class="file-name">{session.manifest}</span>
        <span class={isUnsaved.value ? "file-state unsaved" : "file-state"}>{state}</span>
        <span class="spacer" />
        <IconButton icon="undo" label="Undo" keys="Ctrl+Z" disabled={past.value.length === 0} onClick={undo} />
        <IconButton icon="redo" label="Redo" keys="Ctrl+Shift+Z" disabled={future.value.length === 0} onClick={redo} />
        <span class="divider" />
        {ONWARD.map(([icon, label], index) => (
          <button type="button" class="quiet" disabled={isBroken} onClick={() => (open.value = index)}>
            <Icon name={icon} />
            {label}
          </button>
        ))}
        <button
          type="button"
          class="primary"
          disabled={isBroken}
          title={isBroken ? "A pipeline with errors is not saved" : "Ctrl+S"}
          onClick={() => save()}
        >
          Save
        </button>
      </div>
      {Onward && <Onward onClose={() => (open.value = null)} />}
      {!isConnected.value && (
        <Banner tone="error">
          <code>unspool edit</code> has stopped. Your unsaved work can still be copied from the YAML view.
        </Banner>
      )}
      <Conflict />
    </header>
  );
}

function Conflict(): JSX.Element | null {
  const file = conflict.value;
  if (!file) return null;
  const loadTheirs = (
    <button type="button" onClick={() => load(file)}>
      Load the file
    </button>
  );
  if (!isAskingToOverwrite.value) {
    return (
      <Banner tone="warning" action={loadTheirs}>
        <code>{session.manifest}</code> has changed on disk, and there are unsaved changes here.
      </Banner>
    );
  }
  return (
    <Dialog title="The file has changed on disk" onClose={() => (isAskingToOverwrite.value = false)}>
      <p>
        Nothing was saved. If you load the file, undo brings your changes back. <code>{session.manifest}</code> now
        holds:
      </p>
      <pre tabIndex={0}>{file.text}</pre>
      <footer>
        {loadTheirs}
        <button type="button" class="danger" onClick={() => save(file)}>
          Overwrite it
        </button>
      </footer>
    </Dialog>
  );
}
