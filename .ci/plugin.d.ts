// What an author's plugin.js may export.

type Options = Record<string, unknown>;

export const schema: { properties?: Record<string, { default?: unknown }> } | undefined;
export const everyRecord: boolean | undefined;
export const configure: ((options: Options) => Options | undefined) | undefined;
export const flush: ((options: Options) => Iterable<unknown> | undefined) | undefined;
export const wake: typeof flush;
export const state: "stream" | "message" | undefined;
export const keepsOrder: boolean | undefined;
export function process(record: unknown, options: Options): Iterable<unknown> | undefined;
