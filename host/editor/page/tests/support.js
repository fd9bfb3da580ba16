// The real binary in a scratch folder, and a real Chromium on its page.

import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

export const repository = fileURLToPath(new URL("../../../..", import.meta.url));
const binary = resolve(process.env.UNSPOOL ?? join(repository, "target/debug/unspool"));

/** Only a hang takes this long. No test asserts on speed. */
const PATIENCE = Number(process.env.PATIENCE ?? 120_000);

export const ORDERS = [
  '{"id":90071992547409931,"shop":"pier","lines":[{"sku":"nut","cost":0.10},{"sku":"bolt","cost":1.50}]}',
  '{"id":2,"shop":"mill","lines":[]}',
  '{"id":3,"shop":"pier","lines":[{"sku":"washer","cost":5E-2}]}',
  "",
].join("\n");

export const file = (path) => readFileSync(join(repository, path));

export function launch() {
  const onPath = process.env.PATH.split(delimiter).map((folder) => join(folder, "chromium"));
  return chromium.launch({ executablePath: process.env.CHROMIUM ?? onPath.find(existsSync) });
}

/** Waits until `look` gives `expected`, or text that matches it. */
export async function eventually(look, expected) {
  for (const start = Date.now(); ; await sleep(20)) {
    try {
      return (expected instanceof RegExp ? assert.match : assert.deepEqual)(await look(), expected);
    } catch (error) {
      if (Date.now() - start > PATIENCE) throw error;
    }
  }
}

export class Editor {
  folder = mkdtempSync(join(tmpdir(), "unspool-"));
  /** What the browser objected to, such as a breach of the content security policy. */
  complaints = [];

  constructor(files = {}) {
    Object.entries(files).forEach(([name, contents]) => this.write(name, contents));
  }

  write(name, contents, mode) {
    mkdirSync(dirname(join(this.folder, name)), { recursive: true });
    writeFileSync(join(this.folder, name), contents, { mode });
  }

  read(name, encoding = "utf8") {
    return readFileSync(join(this.folder, name), encoding);
  }

  names(folder = "") {
    return readdirSync(join(this.folder, folder)).sort();
  }

  #options() {
    const PATH = [join(this.folder, "bin"), dirname(binary), process.env.PATH].join(delimiter);
    return { cwd: this.folder, env: { ...process.env, PATH, UNSPOOL_CACHE_DIR: join(dirname(binary), "../tmp") } };
  }

  shell(script) {
    return spawnSync("bash", ["-c", script], { ...this.#options(), encoding: "utf8", maxBuffer: 1 << 28 });
  }

  async start(args, input = "") {
    this.process = spawn(binary, ["edit", ...args], { ...this.#options(), stdio: ["pipe", "ignore", "pipe"] });
    this.process.stdin.end(input);
    const [line] = await once(createInterface(this.process.stderr), "line");
    this.url = line.match(/http\S+/)?.[0] ?? assert.fail(line);
    return this;
  }

  async open(browser, options = {}) {
    const permissions = ["clipboard-read", "clipboard-write"];
    this.context = await browser.newContext({ viewport: { width: 1280, height: 800 }, permissions, ...options });
    this.context.setDefaultTimeout(PATIENCE);
    const page = (this.page = await this.context.newPage());
    page.on("pageerror", (error) => this.complaints.push(error.message));
    page.on("console", (message) => /Policy|Trusted/.test(message.text()) && this.complaints.push(message.text()));
    page.on("request", (request) => request.url().startsWith(this.url) || this.complaints.push(request.url()));
    await page.goto(this.url);
    await this.card("Input").waitFor();
    return this;
  }

  async close() {
    await this.context?.close();
    this.process?.kill();
    rmSync(this.folder, { recursive: true });
    assert.deepEqual(this.complaints, []);
  }

  card(title, nth = 0) {
    return this.page.locator(".card", { has: this.page.locator(`b:text-is("${title}")`) }).nth(nth);
  }

  button(name) {
    return this.page.getByRole("button", { name, exact: typeof name === "string" });
  }

  field(name) {
    return this.page.getByLabel(name, { exact: true });
  }

  tab(name) {
    return this.page.getByRole("tab", { name }).click();
  }

  /** The text of each match, with single spaces. */
  async texts(selector) {
    const all = await this.page
      .locator(selector)
      .evaluateAll((found) => found.map((one) => one.innerText || one.textContent));
    return all.map((text) => text.replace(/\s+/g, " ").trim());
  }

  shows(selector, expected) {
    const look = async () =>
      Array.isArray(expected) ? this.texts(selector) : (await this.texts(selector)).join(" | ");
    return eventually(look, expected);
  }

  /** The steps as the page nests them, such as `if(drop;) unroll`. */
  hasSteps(expected) {
    const look = () =>
      this.page.locator("nav > ol").evaluate(function list(ol) {
        const step = (element) => {
          const branches = [...element.querySelectorAll(":scope > .branch > ol")].map(list);
          return element.querySelector("b").textContent + (branches.length > 0 ? `(${branches.join(";")})` : "");
        };
        return [...ol.querySelectorAll(":scope > li > .step")].map(step).join(" ");
      });
    return eventually(look, expected);
  }

  async addStep(type, list = "steps") {
    await this.button(`Add a step to ${list}`).click();
    await this.field("Search the steps").fill(type);
    await this.page.getByRole("listbox").getByRole("option").first().click();
  }

  async replaceYaml(text) {
    await this.page.getByLabel("The manifest as YAML").press("Control+a");
    await this.page.keyboard.press("Delete");
    await this.page.keyboard.insertText(text);
  }

  async save() {
    await this.button("Save").click();
    await this.shows(".file-state", "Saved");
  }
}

/** Gives a function that opens an editor for one test. */
export function editors({ before, after }) {
  let browser;
  before(async () => (browser = await launch()));
  after(() => browser.close());
  return async (test, files, args = [], options = {}) => {
    const editor = new Editor(files);
    test.after(() => editor.close());
    await editor.start(["--no-open", ...args], options.input);
    return editor.open(browser, options.context);
  };
}
