#!/usr/bin/env python3
"""Times a plugin in Python beside a plain script that calls the same function with `json`, and prints a table.

Needs componentize-py and a release build. The times are the least CPU seconds of the runs, start-up included.
"""

import argparse
import filecmp
import random
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable
from itertools import count
from pathlib import Path

import data

PLUGIN = """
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

SCRIPT = """
import json, sys
from plugin import Options, process

options, encode = Options(sys.argv[1]), json.JSONEncoder(separators=(",", ":"), ensure_ascii=False).encode
with open(sys.argv[2], encoding="utf-8") as source, open(sys.argv[3], "w", encoding="utf-8") as target:
    for line in source:
        for record in process(json.loads(line), options):
            target.write(encode(record) + "\\n")
"""

FOREIGN_WORDS = "größe café żółć ошибка запрос σφάλμα 注文 東京都 エラー 요청 خطأ 🙂".split()


def readings(rng: random.Random, n: int) -> data.Record:
    """Floats with all their digits."""
    place = {"latitude": rng.uniform(-90, 90), "longitude": rng.uniform(-180, 180)}
    return {"sensor": n, **place, "values": [rng.gauss(20, 5) for _ in range(rng.randint(1, 8))]}


def reviews(rng: random.Random, n: int) -> data.Record:
    """Text that is not ASCII."""
    return {"id": n, "text": " ".join(rng.choices(FOREIGN_WORDS, k=30)), "tags": rng.sample(FOREIGN_WORDS, 3)}


# How each kind of record is made, and the key of its list.
SHAPES: dict[str, tuple[Callable[[random.Random, int], data.Record], str]] = {
    "Flat logs": (data.requests, "timings"),
    "Nested events": (data.events, "events"),
    "Floats": (readings, "values"),
    "Non-ASCII text": (reviews, "tags"),
}


def cpu_seconds(*command: str | Path) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def measure(options: argparse.Namespace, folder: Path, split: str) -> tuple[float, float]:
    source, ours, theirs = folder / "input", folder / "ours", folder / "theirs"
    step = f"{folder}/bench/bench.wasm split={split}"
    cpu_seconds(options.unspool, "check", "-e", step)
    plugin = [options.unspool, "run", "-e", step, "-o", ours, source]
    script: list[str | Path] = [sys.executable, folder / "bench/script.py", split, source, theirs]
    runs = [(cpu_seconds(*plugin), cpu_seconds(*script)) for _ in range(options.runs)]
    if not filecmp.cmp(ours, theirs, shallow=False):
        sys.exit("the plugin and the script wrote different bytes")
    return min(run[0] for run in runs), min(run[1] for run in runs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("unspool", type=lambda path: Path(path).resolve())
    parser.add_argument("--megabytes", type=int, default=50)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        cpu_seconds(options.unspool, "plugin", "new", "--lang", "python", folder / "bench")
        (folder / "bench/plugin.py").write_text(PLUGIN)
        (folder / "bench/script.py").write_text(SCRIPT)
        cpu_seconds(options.unspool, "plugin", "build", folder / "bench")
        print("| Records | Job | Plugin | Script | Ratio |\n|---|---|--:|--:|--:|")
        for shape, (make, key) in SHAPES.items():
            rng = random.Random(options.seed)
            data.write((make(rng, n) for n in count()), "lines", options.megabytes * 10**6, folder / "input")
            for job, split in (("One to one", "nothing"), ("Fan-out", key)):
                plugin, script = measure(options, folder, split)
                print(f"| {shape} | {job} | {plugin:.2f} | {script:.2f} | {script / plugin:.2f}x |", flush=True)


if __name__ == "__main__":
    main()
