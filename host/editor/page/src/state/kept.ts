import { effect, signal, type Signal } from "@preact/signals";

/** State that survives a reload. It belongs to this tab, and so goes with it. */
export function kept<T>(name: string, initial: T): Signal<T> {
  const key = location.pathname + name;
  const stored = sessionStorage.getItem(key);
  const state = signal<T>(stored === null ? initial : JSON.parse(stored));
  effect(() => sessionStorage.setItem(key, JSON.stringify(state.value)));
  return state;
}
