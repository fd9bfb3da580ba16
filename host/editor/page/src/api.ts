// The editor's endpoints, which `host/editor/src/endpoints` defines.

export type Path = (string | number)[];

/** A value in the manifest. `undefined` is a row of a form that is still empty, and is never sent. */
export type Value =
  { text: string; is_text: boolean } | { items: (Value | undefined)[] } | { entries: Entry[] } | { yaml: string };
export type Entry = [string, Value | undefined];

export type Edit =
  | { op: "set"; path: Path; value: Value | undefined }
  | { op: "insert"; path: Path; value: Value }
  | { op: "move"; from: Path; to: Path }
  | { op: "copy"; path: Path };

export type Outline = { settings: Value; steps: StepList };
export type StepList = { path: Path; steps: Step[] };
export type Step = { path: Path; written_at: Path; settings: Value; branches: StepList[] };

export type FormField = {
  names: [string, ...string[]];
  help: string;
  is_required: boolean;
  default: string | null;
  controls: Control[];
};
export type Control =
  | { kind: "choice"; choices: [word: string, help: string][]; is_text: boolean }
  | { kind: "text" | "number" | "expression" | "any" }
  | { kind: "path"; has_wildcards: boolean; within: string | null }
  | { kind: "list"; items: Control[] }
  | { kind: "map"; keys: Control[]; values: Control[] }
  | { kind: "group"; fields: FormField[] };
export type StepType = { name: string; summary: string; is_plugin: boolean; fields: FormField[] };

export type Session = {
  manifest: string;
  samples: string[];
  /** The settings that the command line gave. */
  flags: Value;
  forms: Record<"step" | "manifest" | "table_function", FormField[]>;
  functions: { name: string; usage: string; summary: string }[];
};

export type Saved = { text: string | null; version: string };
export type Source = { kind: "samples" | "example" } | { kind: "upload"; id: number };
export type Draft = { text: string; source: Source; records: number };
export type Chosen = { kind: "input" | "output" } | { kind: "step"; path: Path };

export type Problem = {
  message: string;
  help: string | null;
  span: { line: number; column: number; end_line: number; end_column: number } | null;
  path: Path;
  missing_key: string | null;
};

export type RemarkKind = "failed" | "passed" | "skipped" | "noted";
export type Counts = Record<RemarkKind, Record<string, number>> & {
  id: string;
  records_in: number;
  records_out: number;
  unmatched: string[];
};
export type Result = {
  id: number;
  sample: { first: number | null };
  input: Counts;
  steps: { written_at: Path; is_in_focus: boolean; counts: Counts }[];
  written: number;
  output: { failed: Record<string, number>; notes: string[] };
  stop: { kind: "time" | "policy" | "error"; step?: string; message: string } | null;
  joins_records: boolean;
  is_partial: boolean;
};
export type LogLine = { step: string; level: string; message: string };

export type Line = { depth: number; text: string; note?: string; mark?: "added" | "changed" | "removed" };
export type Shown = { lines: Line[]; is_shortened: boolean; is_same: boolean };
export type Remark = { step: string; kind: RemarkKind; reason: string; file: string; line: number };
export type Group = {
  position: number;
  file: string;
  line: number;
  record: Shown;
  outputs: Shown[];
  route: "then" | "else" | "past" | null;
  outputs_made: number;
  outputs_kept: number;
  remarks: Remark[];
};

export type Offer = { title: string; items: string | null; keep: string[]; steps: Value[] };
export type TreeLine = {
  indent: number;
  path: string;
  name: string;
  kinds: string;
  presence: string;
  holds: string | null;
  example: string | null;
  offers: Offer[];
};
export type Structure = {
  records: number;
  is_abridged: boolean;
  lacks_fields: boolean;
  fields: { path: string; kinds: Record<string, number> }[];
  tree: TreeLine[];
  jobs: Offer[];
};

export type Page = { start: number; count: number };
type View = { preview: number; page: Page; is_full?: boolean };
type Row = { cells: [column: number, json: string][]; error?: string };

/** Each has its request, and its reply. */
export type Endpoints = {
  session: [null, Session];
  types: [{ text: string }, { types: StepType[]; failures: string[] }];
  disk: [null, { manifest: Saved | null; files: string }];
  edit: [{ text: string; edits: Edit[] }, { text: string; outline: Outline | null }];
  save: [{ text: string; replaces: string }, { version: string | null }];
  preview: [Draft & { chosen: Chosen }, { problems: Problem[]; result: Result | null; log: LogLine[] }];
  records: [View & { outputs: Page }, { total: number; groups: Group[] }];
  table: [View, { total: number; columns: string[]; column_count: number; rows: Row[] }];
  remarks: [View, { total: number; remarks: (Remark & { record: Shown })[] }];
  structure: [Draft & { place: Path }, Structure];
  command: [Draft & { file: string | null }, string];
  result: [Draft & { format: string }, { name: string; written: number; notes: string[] }];
  case: [Draft & { name: string }, { folder: string; unread: number }];
};

/** One byte more than the editor holds, which tells it that the data goes on. */
const MAX_UPLOAD = (64 << 20) + 1;

export function call<Name extends keyof Endpoints>(
  name: Name,
  request: Endpoints[Name][0],
  signal?: AbortSignal,
): Promise<Endpoints[Name][1]> {
  return post(name, { body: JSON.stringify(request), headers: { "content-type": "application/json" }, signal });
}

/** Returns the id of the upload. */
export function upload(name: string, data: Blob): Promise<number> {
  return post(`upload?${encodeURIComponent(name)}`, { body: data.slice(0, MAX_UPLOAD) });
}

async function post<Reply>(path: string, request: RequestInit): Promise<Reply> {
  const response = await fetch(`api/${path}`, { method: "POST", ...request });
  if (response.ok) return response.json();
  throw new Error(
    response.headers.get("content-type") === "application/json" ? (await response.json()).error : await response.text(),
  );
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
