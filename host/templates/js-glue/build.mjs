// Makes a component of the plugin in the current folder: node build.mjs OUTPUT

import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";

const PACKAGE = "@bytecodealliance/componentize-js";

/** @param {string} name */
const glue = (name) => readFileSync(new URL(name, import.meta.url), "utf8");

// The package is the plugin's dependency, not this script's, and has no entry that `require` can find.
const folders = createRequire(resolve("package.json")).resolve.paths(PACKAGE)?.map((folder) => join(folder, PACKAGE));
const installed = folders?.find(existsSync);
if (!installed) {
  console.error(`${PACKAGE} is not installed; run \`npm install\` in ${resolve()}`);
  process.exit(1);
}
const { componentize } = await import(pathToFileURL(join(installed, "src/componentize.js")).href);

// It has to lie beside plugin.js to import it.
const sourcePath = resolve("unspool-component.js");
writeFileSync(sourcePath, `const ABOUT = ${glue("about.json")};\n${glue("component.js")}`);
try {
  const options = { sourcePath, witWorld: glue("wit/plugin.wit"), worldName: "plugin", disableFeatures: ["http", "fetch-event"] };
  writeFileSync(process.argv[2], (await componentize(options)).component);
} finally {
  rmSync(sourcePath);
}
