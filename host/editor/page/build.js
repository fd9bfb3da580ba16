// Writes `../dist`, which is committed, so that building unspool needs no Node.js.

import { createHash } from "node:crypto";
import { copyFileSync, readFileSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

const { metafile } = await build({
  entryPoints: [
    { in: "src/main.tsx", out: "editor" },
    { in: "src/styles/all.css", out: "editor" },
  ],
  outdir: "../dist",
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2023",
  legalComments: "none",
  banner: { js: "// The licences of the libraries in this file are in licences.txt." },
  metafile: true,
});
for (const name of ["index.html", "icon.svg"]) copyFileSync(`src/${name}`, `../dist/${name}`);

const libraries = Object.keys(metafile.inputs).flatMap(
  (path) => path.match(/(?<=^node_modules\/)(@[^/]+\/)?[^/]+/g) ?? [],
);
const licences = [...new Set(libraries)]
  .sort()
  .map((name) => `${name}\n\n${readFileSync(`node_modules/${name}/LICENSE`)}`);
writeFileSync("../dist/licences.txt", licences.join("\n----\n\n"));

// A test compares these with the sources as they stand.
const sources = readdirSync("src", { recursive: true }).map((name) => `src/${name}`);
const hashes = ["build.js", "package-lock.json", ...sources.filter((path) => statSync(path).isFile())]
  .sort()
  .map((path) => `${createHash("sha256").update(readFileSync(path)).digest("hex")}  host/editor/page/${path}\n`);
writeFileSync("../dist/sources.sha256", hashes.join(""));
