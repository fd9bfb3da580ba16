// What host/templates/js-glue finds around it inside a component.

declare module "unspool:plugin/host@1.1.0" {
  export function emit(data: Uint8Array, ends: Uint32Array, origins: Uint32Array, finished: number): void;
  export function reject(index: number, reason: string): void;
  export function skip(index: number, reason: string): void;
  export function hold(index: number): void;
  export function explainCrash(message: string): void;
  export function readFile(number: number): Uint8Array;
  export function declareState(scope: "message" | "stream"): void;
  export function wakeAt(time: bigint | null): void;
  export function flushCause(): "end" | "order" | "timer";
  export function count(name: string, amount: bigint): void;
}

// Written by build.mjs.
declare module "*/built.js" {
  export const about: { name: string; version: string; summary: string };
  export const places: Record<number, [column: number, place: string][]>;
}

declare module "*/bundled.js" {
  export function evaluate(loaded: (plugin: any, sdk: any) => void): Promise<void>;
}

// The dependency of an example, which only its test installs.
declare module "bowser";
