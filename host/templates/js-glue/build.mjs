// Makes a component of the plugin in the current folder: node build.mjs OUTPUT

import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

import { bundle } from "./bundle.mjs";

const [folder, glue] = [process.cwd(), import.meta.dirname];

/** @param {string} message @returns {never} */
function fail(message) {
  console.error(message);
  process.exit(1);
}

/** Imports a tool. It is the plugin's dependency, not this script's. @param {string} name @param {string} entry */
function tool(name, entry) {
  const manifest = join(folder, "package.json");
  const installed = createRequire(manifest)
    .resolve.paths(name)
    ?.map((path) => join(path, name))
    .find(existsSync);
  if (installed) return import(pathToFileURL(join(installed, entry)).href);
  const isListed = readFileSync(manifest, "utf8").includes(`"${name}"`);
  fail(`${name} is not installed; run \`npm install${isListed ? "" : ` --save-dev ${name}`}\` in ${folder}`);
}

const { componentize } = await tool("@bytecodealliance/componentize-js", "src/componentize.js");
const { rolldown } = await tool("rolldown", "dist/index.mjs");

const { code, places } = await bundle(rolldown, folder, join(glue, "unspool.js")).catch((error) => fail(error.message));
process.chdir(glue);
writeFileSync("bundled.js", code);
writeFileSync("built.js", `export const about = ${readFileSync("about.json")}, places = ${JSON.stringify(places)};`);

const { component } = await componentize({
  sourcePath: join(glue, "component.js"),
  witWorld: readFileSync("wit/plugin.wit", "utf8"),
  worldName: "plugin",
  disableFeatures: ["http", "fetch-event"],
}).catch((/** @type {Error} */ error) => {
  const fromPlugin = /cannot load the plugin: (".*")/.exec(error.message);
  fail(fromPlugin ? `cannot load the plugin: ${JSON.parse(fromPlugin[1])}` : error.message);
});
writeFileSync(process.argv[2], component);
