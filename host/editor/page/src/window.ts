// What works anywhere in the page: shortcuts, dropped files and pasted text.

import { effect, signal } from "@preact/signals";
import { takeData } from "./state/data.ts";
import { isUnsaved, save } from "./state/disk.ts";
import { redo, undo } from "./state/manifest.ts";
import { session } from "./state/session.ts";
import { placeAfter } from "./state/steps.ts";
import { addingAt } from "./pipeline/StepPicker.tsx";

export const isFileOver = signal(false);

export function listenToWindow(): void {
  const shortcuts: Record<string, () => void> = {
    s: save,
    z: undo,
    "shift+z": redo,
    y: redo,
    k: () => (addingAt.value = placeAfter()),
  };
  addEventListener("keydown", (event) => {
    const action = shortcuts[(event.shiftKey ? "shift+" : "") + event.key.toLowerCase()];
    if (!action || !(event.ctrlKey || event.metaKey) || event.altKey || document.querySelector("dialog[open]")) return;
    event.preventDefault();
    action();
  });

  addEventListener("dragover", (event) => {
    isFileOver.value = event.dataTransfer?.types.includes("Files") ?? false;
    if (isFileOver.value) event.preventDefault();
  });
  addEventListener("dragleave", (event) => event.relatedTarget === null && (isFileOver.value = false));
  // Before a text field can take the file for text.
  addEventListener(
    "drop",
    (event) => {
      const file = event.dataTransfer?.files[0];
      isFileOver.value = false;
      if (!file) return;
      event.preventDefault();
      void takeData(file);
    },
    { capture: true },
  );
  addEventListener("paste", (event) => {
    const isInField = event.target instanceof Element && event.target.closest("input, textarea, .cm-editor, dialog");
    const pasted = event.clipboardData?.files[0] ?? event.clipboardData?.getData("text");
    if (pasted && !isInField && !event.defaultPrevented) void takeData(pasted);
  });

  // A reload would lose nothing, but closing the tab would, and a page cannot tell which is coming.
  addEventListener("beforeunload", (event) => isUnsaved.value && event.preventDefault());
  effect(() => void (document.title = `${isUnsaved.value ? "• " : ""}${session.manifest} – unspool`));
}
