#!/usr/bin/env python3
"""Times a plugin in JavaScript beside a Node.js script that calls the same function with `JSON`, and prints a table.

Needs npm and a release build. The times are the least CPU seconds of the runs, start-up included.
"""

import argparse
import json
import os
import random
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

import data

PLUGIN = """
export const schema = { properties: { split: { type: "string" } } };

export function* process(record, { split }) {
  if (split === "nothing") yield { ...record, seen: true };
  else for (const item of record[split]) yield { ...record, [split]: item };
}
"""

SCRIPT = """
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
    "Floats, 1% like `4.0`": (lambda rng, n: trips(rng, n, 2), "speeds"),
    "Floats, 10% like `4.0`": (lambda rng, n: trips(rng, n, 1), "speeds"),
    "Floats, all like `4.0`": (lambda rng, n: trips(rng, n, 0), "speeds"),
    "64-bit ids": (lambda rng, n: data.requests(rng, rng.getrandbits(63)), "timings"),
    "Non-ASCII text": (posts, "tags"),
}


def timed(*command: str | Path, folder: Path) -> float:
    """Runs a command, and gives its CPU seconds."""
    before = sum(os.times()[2:4])
    subprocess.run(command, check=True, capture_output=True, cwd=folder)
    return sum(os.times()[2:4]) - before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("unspool", type=os.path.abspath)
    parser.add_argument("--records", type=int, default=200_000)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    unspool, runs = options.unspool, range(options.runs)
    with tempfile.TemporaryDirectory() as parent:
        folder = Path(parent, "bench")
        timed(unspool, "plugin", "new", "--lang", "js", folder, folder=folder.parent)
        (folder / "plugin.js").write_text(PLUGIN)
        (folder / "script.js").write_text(SCRIPT)
        for command in (["npm", "install"], [unspool, "plugin", "build"], [unspool, "plugin", "show", "bench.wasm"]):
            timed(*command, folder=folder)
        print("| Records | Job | Plugin | Script |\n|---|---|--:|--:|")
        for shape, (make, key) in SHAPES.items():
            rng = random.Random(options.seed)
            lines = (json.dumps(make(rng, n), ensure_ascii=False) + "\n" for n in range(options.records))
            (folder / "input").write_text("".join(lines), encoding="utf-8")
            for job, split in (("One to one", "nothing"), ("Fan-out", key)):
                run = ["run", "-e", f"bench.wasm split={split}", "-o", "ours", "input"]
                plugin = min(timed(unspool, *run, folder=folder) for _ in runs)
                script = min(timed("node", "script.js", split, "input", "theirs", folder=folder) for _ in runs)
                # The script respells numbers and rounds long ones, so they are compared as doubles.
                with (folder / "ours").open("rb") as ours, (folder / "theirs").open("rb") as theirs:
                    for one, other in zip(ours, theirs, strict=True):
                        assert one == other or json.loads(one, parse_int=float) == json.loads(other, parse_int=float)
                print(f"| {shape} | {job} | {plugin:.2f} | {script:.2f} |", flush=True)


if __name__ == "__main__":
    main()
