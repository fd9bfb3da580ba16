import { call, type FormField, type Session } from "../api.ts";

export const session: Session = await call("session", null);

export function manifestFields(...names: string[]): FormField[] {
  return names.flatMap((name) => session.forms.manifest.filter((field) => field.names[0] === name));
}
