import { useSignal } from "@preact/signals";
import type { JSX } from "preact";
import { useRef } from "preact/hooks";
import { choices, data, sampleSize, takeData } from "../state/data.ts";
import { Dialog } from "../ui/Dialog.tsx";
import { counted } from "../ui/Words.tsx";

const SAMPLE_SIZES = [10, 100, 1000, 10_000];

export function DataSource(): JSX.Element {
  const isPasting = useSignal(false);
  const files = useRef<HTMLInputElement>(null);
  const choose = (kind: string) =>
    (data.value = choices.value.find(({ source }) => source.kind === kind) ?? data.value);
  const openFile = (input: HTMLInputElement) => {
    if (input.files?.[0]) void takeData(input.files[0]);
    // Or choosing the same file again would do nothing.
    input.value = "";
  };
  return (
    <div class="data-source">
      <label>
        Data
        <select value={data.value.source.kind} onChange={(event) => choose(event.currentTarget.value)}>
          {choices.value.map(({ source, name }) => (
            <option value={source.kind}>{name}</option>
          ))}
        </select>
      </label>
      <label>
        Try at most
        <select value={sampleSize.value} onChange={(event) => (sampleSize.value = Number(event.currentTarget.value))}>
          {SAMPLE_SIZES.map((size) => (
            <option value={size}>{counted(size, "record")}</option>
          ))}
        </select>
      </label>
      <div class="buttons">
        <button type="button" onClick={() => files.current?.click()}>
          Open a file…
        </button>
        <button type="button" onClick={() => (isPasting.value = true)}>
          Paste text…
        </button>
        <span class="help">or drop a file anywhere</span>
      </div>
      <input ref={files} type="file" hidden onChange={(event) => openFile(event.currentTarget)} />
      {isPasting.value && <PasteDialog onClose={() => (isPasting.value = false)} />}
    </div>
  );
}

function PasteDialog({ onClose }: { onClose: () => void }): JSX.Element {
  const pasted = useRef<HTMLTextAreaElement>(null);
  return (
    <Dialog
      title="Paste some data"
      onClose={onClose}
      onSubmit={() => takeData(pasted.current?.value ?? "").then(onClose)}
    >
      <textarea
        ref={pasted}
        class="pasted"
        required
        rows={12}
        spellcheck={false}
        aria-label="JSON, JSON Lines or lines of text"
        placeholder="JSON, JSON Lines or lines of text"
      />
      <footer>
        <button class="primary">Use it</button>
      </footer>
    </Dialog>
  );
}
