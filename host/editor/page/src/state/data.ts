// The data that the pipeline is tried on.

import { batch, computed } from "@preact/signals";
import { upload, type Draft, type Source } from "../api.ts";
import { kept } from "./kept.ts";
import { chosen, text } from "./manifest.ts";
import { complain, tell } from "./notice.ts";
import { session } from "./session.ts";

export type Data = { source: Source; name: string; isFile: boolean };

const example: Data = { source: { kind: "example" }, name: "Example orders", isFile: false };
const samples: Data[] =
  session.samples.length > 0 ? [{ source: { kind: "samples" }, name: session.samples.join(", "), isFile: true }] : [];
const uploaded = kept<Data[]>("uploaded", []);

export const choices = computed(() => [...samples, ...uploaded.value, example]);
export const data = kept<Data>("data", samples[0] ?? example);
export const sampleSize = kept("sampleSize", 1000);

export const draft = computed<Draft>(() => ({
  text: text.value,
  source: data.value.source,
  records: sampleSize.value,
}));

export async function takeData(contents: File | string): Promise<void> {
  const isFile = contents instanceof File;
  const name = isFile ? contents.name : "Pasted text";
  try {
    const id = await upload(name, isFile ? contents : new Blob([contents]));
    batch(() => {
      data.value = { source: { kind: "upload", id }, name, isFile };
      uploaded.value = [data.value];
      chosen.value = { kind: "input" };
    });
    tell(`The sample is now: ${name}`);
  } catch (error) {
    complain(error);
  }
}
