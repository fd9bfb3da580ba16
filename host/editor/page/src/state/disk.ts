// The manifest's file, and whether plugins and samples have changed.

import { computed, signal } from "@preact/signals";
import { call, type Saved } from "../api.ts";
import { kept } from "./kept.ts";
import { NO_STEPS, inTurn, replaceText, text } from "./manifest.ts";
import { tell } from "./notice.ts";
import { session } from "./session.ts";

const LOOK_EVERY = 250;

const first = await call("disk", null);

/** The file as it was last read or written. */
export const saved = kept<Saved>("saved", first.manifest ?? { text: null, version: "" });
export const isUnsaved = computed(() => text.value !== (saved.value.text ?? NO_STEPS));

/** The file, if someone else has changed it while there were unsaved changes here. */
export const conflict = signal<Saved | null>(null);
export const isAskingToOverwrite = signal(false);

export const filesVersion = signal(first.files);
export const isConnected = signal(true);

export function save(replaces?: Saved): void {
  void inTurn(async () => {
    const { version } = await call("save", { text: text.value, replaces: (replaces ?? saved.value).version });
    conflict.value = version === null ? (await call("disk", null)).manifest : null;
    isAskingToOverwrite.value = version === null;
    if (version === null) return;
    saved.value = { text: text.value, version };
    tell(`Saved ${session.manifest}`);
  });
}

/** What was here can be had back with undo. */
export function load(file: Saved): void {
  saved.value = file;
  conflict.value = null;
  isAskingToOverwrite.value = false;
  if (file.text !== null) void replaceText(file.text);
}

export async function watchDisk(): Promise<never> {
  for (;;) {
    await new Promise((wake) => setTimeout(wake, LOOK_EVERY));
    const known = saved.value;
    const disk = await call("disk", null).catch(() => undefined);
    isConnected.value = disk !== undefined;
    filesVersion.value = disk?.files ?? filesVersion.value;
    // After any edit or save that is under way, which may outdate what was read.
    await inTurn(() => void (disk?.manifest && saved.value === known && compare(disk.manifest)));
  }
}

function compare(file: Saved): void {
  if (file.version === saved.value.version) conflict.value = null;
  else if (!isUnsaved.value || file.text === null || file.text === text.value) load(file);
  else if (file.version !== conflict.value?.version) conflict.value = file;
}
