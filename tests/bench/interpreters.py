#!/usr/bin/env python3
"""Times a plugin in Python or JavaScript beside a plain script that calls the same function, and prints a table.

Needs that language's toolchain and a release build. The times are the least CPU seconds of the runs, start-up included.
"""

import argparse
import json
import os
import random
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import data

PYTHON_PLUGIN = """
from dataclasses import dataclass

@dataclass
class Options:
    split: str

def process(record, options):
    if options.split == "nothing":
        record["keys"] = len(record)
        yield record
    else:
        for item in record[options.split]:
            yield record | {options.split: item}
"""

PYTHON_SCRIPT = """
import json, sys
from plugin import Options, process

options, encode = Options(sys.argv[1]), json.JSONEncoder(separators=(",", ":"), ensure_ascii=False).encode
with open(sys.argv[2], encoding="utf-8") as source, open(sys.argv[3], "w", encoding="utf-8") as target:
    for line in source:
        for record in process(json.loads(line), options):
            target.write(encode(record) + "\\n")
"""

JS_PLUGIN = """
export const schema = { properties: { split: { type: "string" } } };

export function* process(record, { split }) {
  if (split === "nothing") yield { ...record, seen: true };
  else for (const item of record[split]) yield { ...record, [split]: item };
}
"""

JS_SCRIPT = """
import { createReadStream, openSync, writeSync } from "node:fs";
import { argv } from "node:process";
import { createInterface } from "node:readline";
import { process } from "./plugin.js";

const [options, target] = [{ split: argv[2] }, openSync(argv[4], "w")];
let text = "";
createInterface(createReadStream(argv[3])).on("line", (line) => {
  for (const record of process(JSON.parse(line), options)) text += JSON.stringify(record) + "\\n";
  if (text.length > 1 << 18) writeSync(target, text), (text = "");
}).on("close", () => writeSync(target, text));
"""

# Each language's file ending, interpreter, plugin and script.
LANGUAGES = {
    "python": ("py", sys.executable, PYTHON_PLUGIN, PYTHON_SCRIPT),
    "js": ("js", "node", JS_PLUGIN, JS_SCRIPT),
}

WORDS = "naïve straße żółw привет κόσμος 你好 こんにちは 안녕 مرحبا 🌍 plain text".split()


def trips(rng: random.Random, n: int, digits: int) -> data.Record:
    """Floats. Python writes the whole ones as `4.0`, which the plugin must keep."""
    fares = {name: round(rng.uniform(0, 80), digits) for name in ("fare", "tip", "tolls", "distance")}
    return {"trip": n, **fares, "speeds": [round(rng.uniform(0, 120), digits) for _ in range(rng.randint(1, 8))]}


def posts(rng: random.Random, n: int) -> data.Record:
    return {"id": n, "title": " ".join(rng.choices(WORDS, k=25)), "tags": rng.sample(WORDS, rng.randint(1, 5))}


# How each kind of record is made, and the key of its list.
SHAPES: dict[str, tuple[Callable[[random.Random, int], data.Record], str]] = {
    "Flat logs": (data.requests, "timings"),
    "Nested events": (data.events, "events"),
    "Floats, all digits": (lambda rng, n: trips(rng, n, 17), "speeds"),
    "Floats, 10% like `4.0`": (lambda rng, n: trips(rng, n, 1), "speeds"),
    "Floats, all like `4.0`": (lambda rng, n: trips(rng, n, 0), "speeds"),
    "64-bit ids": (lambda rng, n: data.requests(rng, rng.getrandbits(63)), "timings"),
    "Non-ASCII text": (posts, "tags"),
}


def timed(*command: str | Path) -> float:
    """Runs a command, and gives its CPU seconds."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run(command, check=True, capture_output=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def check_outputs() -> None:
    """JavaScript's script respells numbers and rounds long ones, so they are compared as doubles."""
    with open("ours", "rb") as ours, open("theirs", "rb") as theirs:
        for one, other in zip(ours, theirs, strict=True):
            assert one == other or json.loads(one, parse_int=float) == json.loads(other, parse_int=float)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("unspool", type=os.path.abspath)
    parser.add_argument("language", choices=LANGUAGES)
    parser.add_argument("--records", type=int, default=100_000)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    unspool, runs = options.unspool, range(options.runs)
    ending, interpreter, plugin_source, script_source = LANGUAGES[options.language]
    with tempfile.TemporaryDirectory() as parent:
        timed(unspool, "plugin", "new", "--lang", options.language, Path(parent, "bench"))
        os.chdir(Path(parent, "bench"))
        Path(f"plugin.{ending}").write_text(plugin_source)
        Path(f"script.{ending}").write_text(script_source)
        if options.language == "js":
            timed("npm", "install")
        timed(unspool, "plugin", "build")
        timed(unspool, "plugin", "show", "bench.wasm")
        print("| Records | Job | Plugin | Script |\n|---|---|--:|--:|")
        for shape, (make, key) in SHAPES.items():
            rng = random.Random(options.seed)
            lines = (json.dumps(make(rng, n), ensure_ascii=False) + "\n" for n in range(options.records))
            Path("input").write_text("".join(lines), encoding="utf-8")
            for job, split in (("One to one", "nothing"), ("Fan-out", key)):
                run = ["run", "-e", f"bench.wasm split={split}", "-o", "ours", "input"]
                plugin = min(timed(unspool, *run) for _ in runs)
                script = min(timed(interpreter, f"script.{ending}", split, "input", "theirs") for _ in runs)
                check_outputs()
                print(f"| {shape} | {job} | {plugin:.2f} | {script:.2f} |", flush=True)


if __name__ == "__main__":
    main()
