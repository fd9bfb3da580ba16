import { render } from "preact";
import { App } from "./App.tsx";
import { NO_STEPS, change, open, unsavedText } from "./state/manifest.ts";
import { saved, watchDisk } from "./state/disk.ts";
import { watchDraft } from "./state/preview.ts";
import { session } from "./state/session.ts";
import { setInput } from "./state/steps.ts";
import { watchTypes } from "./state/types.ts";
import { entriesOf, entryOf } from "./values.ts";
import { listenToWindow } from "./window.ts";

const flags = unsavedText.value === null ? entryOf(session.flags, "input") : undefined;
await open(saved.value.text ?? NO_STEPS);
await change(() => flags && { edits: [setInput(Object.fromEntries(entriesOf(flags[1])))] });

watchDraft();
watchTypes();
listenToWindow();
render(<App />, document.body);
void watchDisk();
