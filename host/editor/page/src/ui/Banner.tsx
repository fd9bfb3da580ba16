import type { ComponentChildren, JSX } from "preact";
import { Icon } from "./Icon.tsx";

type BannerProps = { tone: "error" | "warning"; action?: ComponentChildren; children: ComponentChildren };

export function Banner({ tone, action, children }: BannerProps): JSX.Element {
  return (
    <div class={`banner ${tone}`}>
      <Icon name="warning" />
      <div>{children}</div>
      {action}
    </div>
  );
}
