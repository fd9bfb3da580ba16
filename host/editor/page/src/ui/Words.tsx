import type { JSX } from "preact";

/** A message or a help text, in which backquotes mark code. */
export function Words({ text }: { text: string }): JSX.Element {
  return <span>{text.split(/`([^`]+)`/).map((part, index) => (index % 2 === 1 ? <code>{part}</code> : part))}</span>;
}

export function figure(count: number): string {
  return count.toLocaleString("en");
}

export function counted(count: number, noun: string): string {
  return `${figure(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function sentence(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
