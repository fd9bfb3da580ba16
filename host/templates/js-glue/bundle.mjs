// Bundles plugin.js with all that it imports, and maps the result back to the author's lines.

import { readFileSync } from "node:fs";
import { SourceMap, isBuiltin } from "node:module";
import { dirname, join, relative, resolve, sep } from "node:path";
import { stripVTControlCharacters } from "node:util";

const ENTRY = "\0entry";

/** @param {string} path */
const isDependency = (path) => path.split(sep).includes("node_modules");

/**
 * The code is a module whose `evaluate` runs the plugin's modules afresh at each call.
 * @param {(options: object) => Promise<any>} rolldown
 * @param {string} folder
 * @param {string} sdk The file that takes the place of the folder's unspool.js, which may be older.
 */
export async function bundle(rolldown, folder, sdk) {
  /** @param {string} path */
  const name = (path) => relative(folder, path).replaceAll(sep, "/");
  /** How each module was first reached. @type {Map<string, { importer: string, specifier: string }>} */
  const reached = new Map();
  /** @type {string[]} */
  const problems = [];

  /** @param {string} importer @param {string} specifier */
  function importAt(importer, specifier) {
    const quoted = ['"', "'", "`"].map((quote) => quote + specifier + quote);
    const lines = readFileSync(importer, "utf8").split("\n");
    const isImport = (/** @type {string} */ line) =>
      /\b(from|import|require)\b/.test(line) && quoted.some((text) => line.includes(text));
    const line = lines.findIndex(isImport) + 1;
    return line ? `${name(importer)}:${line}` : name(importer);
  }

  /** @param {string} importer @param {string} specifier */
  function missing(importer, specifier) {
    const needed = specifier.split("/", specifier.startsWith("@") ? 2 : 1).join("/");
    let why = `is not installed; run \`npm install ${needed}\` in ${folder}`;
    if (/^[./#]/.test(specifier)) why = "does not exist";
    else if (isBuiltin(specifier))
      why = "is built into Node.js, and a plugin runs without it; use code that also works in a browser";
    else if (readFileSync(join(folder, "package.json"), "utf8").includes(`"${needed}"`)) {
      why = `cannot be found; run \`npm install\` in ${folder}, and check that the package has that file`;
    }
    let own = { importer, specifier };
    while (isDependency(own.importer)) own = reached.get(own.importer) ?? { importer: folder, specifier };
    const through =
      own.importer === importer ? "" : `\`${own.specifier}\` cannot be used: at ${importAt(importer, specifier)}, `;
    return `${importAt(own.importer, own.specifier)}: ${through}\`${specifier}\` ${why}`;
  }

  const resolver = {
    name: "unspool",
    /** @this {any} @param {string} specifier @param {string | undefined} importer @param {object} options */
    async resolveId(specifier, importer, options) {
      if (!importer || specifier.startsWith("\0")) return specifier === ENTRY ? ENTRY : null;
      if (resolve(dirname(importer), specifier) === join(folder, "unspool.js")) return sdk;
      const found = await this.resolve(specifier, importer, options);
      if (found && !reached.has(found.id)) reached.set(found.id, { importer, specifier });
      return found;
    },
    /** @param {string} id */
    load(id) {
      if (id !== ENTRY) return null;
      const [pluginPath, sdkPath] = [join(folder, "plugin.js"), sdk].map((path) => JSON.stringify(path));
      return `import * as plugin from ${pluginPath}; import * as sdk from ${sdkPath};
        unspoolLoaded({ ...plugin }, sdk);`;
    },
  };

  /** @param {{ code?: string, id?: string, exporter?: string, message: string, loc?: { line: number } }} log */
  function report({ code, id, exporter, message, loc }) {
    if (code === "UNRESOLVED_IMPORT" && exporter && id) {
      problems.push(
        id.endsWith(ENTRY.slice(1)) && !reached.has(id) ? `${folder} has no plugin.js` : missing(id, exporter),
      );
    } else problems.push(`${id && loc ? `${name(id)}:${loc.line}: ` : ""}${stripVTControlCharacters(message)}`);
  }

  let chunk;
  try {
    const build = await rolldown({
      input: ENTRY,
      cwd: folder,
      platform: "browser",
      // A package's code for workers needs no DOM.
      resolve: { conditionNames: ["worker", "browser", "default"] },
      transform: { define: { global: "globalThis" } },
      plugins: [resolver],
      onLog: (/** @type {string} */ _, /** @type {any} */ log) => log.code === "UNRESOLVED_IMPORT" && report(log),
    });
    [chunk] = (
      await build.generate({ dir: folder, format: "esm", codeSplitting: false, sourcemap: "hidden", minify: false })
    ).output;
  } catch (error) {
    (error.errors ?? [error]).forEach(report);
  }
  if (problems.length > 0) throw new Error([...new Set(problems)].slice(0, 10).join("\n"));

  /** @param {string} source */
  const ownName = (source) =>
    isDependency(resolve(folder, source)) || resolve(folder, source) === sdk ? null : source;
  return { code: `export async function evaluate(unspoolLoaded) {\n${chunk.code}\n}`, places: places(chunk, ownName) };
}

/**
 * For each line of the bundle that holds the author's code, the columns at which its origin changes.
 * @param {{ code: string, map: any }} chunk
 * @param {(source: string) => string | null} ownName
 */
function places({ code, map }, ownName) {
  const sourceMap = new SourceMap(JSON.parse(map.toString()));
  const names = new Map(map.sources.map((/** @type {string} */ source) => [source, ownName(source)]));
  /** @type {Record<number, [column: number, place: string][]>} */
  const found = {};
  code.split(/\r\n|[\n\r\u2028\u2029]/).forEach((text, line) => {
    for (const { index } of text.matchAll(/\w+|\S/g)) {
      const entry = sourceMap.findEntry(line, index);
      if (!("generatedLine" in entry) || entry.generatedLine !== line || !names.get(entry.originalSource)) continue;
      const place = `${names.get(entry.originalSource)}:${entry.originalLine + 1}`;
      // Stacks count from 1, and `evaluate` takes the first line.
      const columns = (found[line + 2] ??= []);
      if (columns.at(-1)?.[1] !== place) columns.push([index + 1, place]);
    }
  });
  return found;
}
