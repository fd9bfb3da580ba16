// What host/templates/js-glue/component.js finds around it inside a component.

declare const ABOUT: { name: string; version: string; summary: string };

interface JSON {
  rawJSON(text: string): unknown;
  parse(text: string, reviver: (key: string, value: unknown, context: { source: string }) => unknown): any;
}

declare module "unspool:plugin/host@1.1.0" {
  export function emit(data: Uint8Array, ends: Uint32Array, origins: Uint32Array, finished: number): void;
  export function reject(index: number, reason: string): void;
  export function skip(index: number, reason: string): void;
  export function explainCrash(message: string): void;
}
