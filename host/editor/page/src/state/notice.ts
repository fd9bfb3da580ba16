// What the user is told of an action that has ended.

import { signal } from "@preact/signals";
import { messageOf } from "../api.ts";

const SHOWN_FOR = 5000;

export const notice = signal<{ message: string; isError: boolean } | null>(null);

export function tell(message: string): void {
  const own = (notice.value = { message, isError: false });
  setTimeout(() => notice.value === own && (notice.value = null), SHOWN_FOR);
}

/** It stays until it is dismissed. */
export function complain(error: unknown): void {
  notice.value = { message: messageOf(error), isError: true };
}
