#!/usr/bin/env python3
"""Times unspool beside DuckDB, Polars and jaq, file to file, and prints a table in Markdown.

Needs `pip install duckdb polars`, and a release build with `--examples`. unspool's start-up is timed; that of
DuckDB and Polars is not. A peer must write as many records as unspool, and in the main suite the same ones.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path

import data
from jobs import SUITES, Job
from peers import PEERS, Task

REPOSITORY = Path(__file__).resolve().parents[2]

SPLIT_IN_PYTHON = """
def process(record, options):
    for event in record["events"]:
        yield record | {"events": event}
"""


def with_unspool(binary: Path, job: Job, source: Path, target: Path) -> Task:
    def call(*args: str | Path) -> None:
        subprocess.run([binary, *args], check=True, capture_output=True)

    kind, _, options = job.steps[0].partition(" ")
    steps, flags, plugin = job.steps, ["--items", "rows"] * (job.form == "document"), target.with_name("plugin")
    if job.way == "third-party":
        steps = [f"{REPOSITORY}/host/builtins/{kind}.wasm {options}"]
    elif job.way == "native":
        call("plugin", "build", "--native", REPOSITORY / "plugins" / kind, "-o", plugin)
        steps, flags = [f"{plugin} {options}"], ["--allow-native"]
    elif job.way == "python":
        call("plugin", "new", "--lang", "python", plugin)
        (plugin / "plugin.py").write_text(SPLIT_IN_PYTHON)
        call("plugin", "build", plugin)
        steps = [f"{plugin}/plugin.wasm"]
    flags += [word for step in steps for word in ("-e", step)]
    call("check", *flags)
    command: list[str | Path] = [binary, "run", "-q", *flags, "-o", target, source]
    if job.way == "pipe":
        script = 'in=$1 out=$2; shift 2; cat "$in" | "$0" run -q "$@" >"$out"'
        command = ["sh", "-c", script, binary, source, target, *flags]
    elif job.way == "library":
        script = '"$0" "$1" "$2" >"$3" 2>/dev/null'
        command = ["sh", "-c", script, binary.parent / "examples/embed", *steps, source, target]
    return lambda: subprocess.run(command, check=True)


def merely_writing(like: Path, target: Path) -> Task:
    with like.open("rb") as file:
        piece = file.read(1 << 18)
    count = like.stat().st_size // len(piece)

    def write() -> None:
        with target.open("wb", buffering=0) as file:
            for _ in range(count):
                file.write(piece)

    return write


def seconds(task: Task, target: Path) -> float:
    target.unlink(missing_ok=True)
    start = time.perf_counter()
    task()
    return time.perf_counter() - start


def summary(output: Path, records: int) -> tuple[int, list[object]]:
    with output.open("rb") as file:
        first = [json.loads(line) for line in islice(file, records)]
        return len(first) + sum(piece.count(b"\n") for piece in iter(lambda: file.read(1 << 24), b"")), first


def measure(options: argparse.Namespace, job: Job, folder: Path) -> dict[str, float]:
    """Median seconds for each tool, the tools taking turns. One that is far behind runs only once."""
    source, target = folder / "input", folder / "output"
    data.write(data.records(job.shape, options.seed, options.real), job.form, options.megabytes * 10**6, source)
    prepared = {name: prepare(job, source, target) for name, prepare in PEERS.items()}
    tasks = {"unspool": with_unspool(options.unspool, job, source, target)}
    tasks |= {name: task for name, task in prepared.items() if task}
    times, expected = {}, None
    for name, task in list(tasks.items()):
        times[name] = [seconds(task, target)]
        written = summary(target, 10_000 * (job in SUITES["main"].values()))
        if expected is None:
            expected, tasks["write"], times["write"] = written, merely_writing(target, target), []
        elif written != expected:
            sys.exit(f"{name} wrote {written[0]} records that differ from unspool's {expected[0]}")
    best_peer = min(times[name][0] for name in PEERS if name in times)
    for _ in range(options.runs):
        for name, task in tasks.items():
            if name not in PEERS or times[name][0] < 2 * best_peer:
                times[name].append(seconds(task, target))
    return {name: statistics.median(runs[-options.runs :]) for name, runs in times.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("unspool", type=lambda path: Path(path).resolve())
    parser.add_argument("names", nargs="*", default=["main"], help=f"jobs, or suites: {', '.join(SUITES)}")
    parser.add_argument("--megabytes", type=int, default=200)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--real", type=Path, default=".", help="the folder with the public files that data.py names")
    options = parser.parse_args()
    jobs = {
        name: job for suite, jobs in SUITES.items() for name, job in jobs.items() if {suite, name} & {*options.names}
    }
    columns, ratios = ["unspool", "write", *PEERS], []
    print(f"| Job | {' | '.join(columns)} | Ratio |\n|---{'|--:' * (len(columns) + 1)}|")
    for name, job in jobs.items():
        with tempfile.TemporaryDirectory(dir="/dev/shm" if os.path.isdir("/dev/shm") else None) as folder:
            times = measure(options, job, Path(folder))
        ratios.append(min(times[peer] for peer in PEERS if peer in times) / times["unspool"])
        cells = [f"{times[column]:.3f}" if column in times else "" for column in columns]
        print(f"| {name} | {' | '.join(cells)} | {ratios[-1]:.2f}x |", flush=True)
    print(f"\nAgainst the best peer: worst {min(ratios):.2f}x, geometric mean {statistics.geometric_mean(ratios):.2f}x")


if __name__ == "__main__":
    main()
