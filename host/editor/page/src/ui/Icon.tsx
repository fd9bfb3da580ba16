import type { JSX } from "preact";

/** Strokes on a grid of 16. */
const SHAPES = {
  add: "M8 3v10M3 8h10",
  close: "M4 4l8 8M12 4l-8 8",
  up: "M8 13V3M4 7l4-4 4 4",
  down: "M8 3v10M4 9l4 4 4-4",
  previous: "M10 4L6 8l4 4",
  next: "M6 4l4 4-4 4",
  arrow: "M3 8h10M9 4l4 4-4 4",
  undo: "M6 3L3 6l3 3M3 6h6.5a3.5 3.5 0 010 7H7",
  redo: "M10 3l3 3-3 3M13 6H6.5a3.5 3.5 0 000 7H9",
  copy: "M6 6h7v7H6zM3 10V3h7",
  pause: "M6 4v8M10 4v8",
  play: "M5 3.5v9l7.5-4.5z",
  trash: "M3 4.5h10M6.5 4.5V3h3v1.5M4.5 4.5l.5 8.5h6l.5-8.5",
  terminal: "M3 4.5L6.5 8 3 11.5M8.5 12H13",
  download: "M8 2.5V10M5 7l3 3 3-3M3 13h10",
  check: "M3 8.5l3.5 3.5L13 4.5",
  warning: "M8 2.5l6 10.5H2zM8 6.5v3M8 11.2v.1",
};

export type IconName = keyof typeof SHAPES;

export function Icon({ name }: { name: IconName }): JSX.Element {
  return (
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={SHAPES[name]} />
    </svg>
  );
}

type IconButtonProps = { icon: IconName; label: string; keys?: string; disabled?: boolean; onClick: () => unknown };

export function IconButton({ icon, label, keys, disabled, onClick }: IconButtonProps): JSX.Element {
  // A button that became truly disabled would drop the keyboard's focus.
  return (
    <button
      type="button"
      class="icon-button"
      aria-label={label}
      title={keys ? `${label} (${keys})` : label}
      aria-disabled={disabled}
      onClick={() => disabled || onClick()}
    >
      <Icon name={icon} />
    </button>
  );
}
