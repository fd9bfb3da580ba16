import type { JSX } from "preact";
import { Header } from "./header/Header.tsx";
import { Pipeline } from "./pipeline/Pipeline.tsx";
import { StepPicker } from "./pipeline/StepPicker.tsx";
import { Results } from "./results/Results.tsx";
import { Settings } from "./settings/Settings.tsx";
import { notice } from "./state/notice.ts";
import { IconButton } from "./ui/Icon.tsx";
import { Words } from "./ui/Words.tsx";
import { isFileOver } from "./window.ts";

export function App(): JSX.Element {
  return (
    <>
      <Header />
      <main>
        <Pipeline />
        <Settings />
        <Results />
      </main>
      <StepPicker />
      <Notice />
      {isFileOver.value && <div class="drop-hint">Drop a file to use it as the sample</div>}
    </>
  );
}

function Notice(): JSX.Element {
  return (
    <div role="status" aria-label="Notices">
      {notice.value && (
        <p class={notice.value.isError ? "notice error" : "notice"}>
          <Words text={notice.value.message} />
          <IconButton icon="close" label="Dismiss" onClick={() => (notice.value = null)} />
        </p>
      )}
    </div>
  );
}
