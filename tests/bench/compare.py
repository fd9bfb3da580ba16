#!/usr/bin/env python3
"""Times unspool beside ClickHouse, DuckDB, Polars and jaq, file to file, and prints a table in Markdown.

Needs `pip install chdb duckdb polars`, and a release build with `--examples`. unspool's start-up is timed; that of
the first three is not. A peer must write as many records as unspool, and in three suites the same ones on a sample.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import data
import polars as pl
from expressions import EXPRESSIONS
from jobs import FORMS, MAIN, REAL, SHAPES, STEPS, WAYS, Job
from peers import PEERS, Task
from reshaping import RESHAPING
from tables import TABLES

REPOSITORY = Path(__file__).resolve().parents[2]

SUITES = {
    "main": MAIN,
    "expressions": EXPRESSIONS,
    "steps": STEPS,
    "reshaping": RESHAPING,
    "tables": TABLES,
    "forms": FORMS,
    "ways": WAYS,
    "shapes": SHAPES,
    "real": REAL,
}
SAMPLE_BYTES = 1_000_000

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
        steps = [f"{REPOSITORY}/host/engine/builtins/{kind}.wasm {options}"]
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
    flags += ["--to", job.table] if job.table else []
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


def count_records(job: Job, output: Path) -> int:
    if job.table == "parquet":
        return int(pl.scan_parquet(output).select(pl.len()).collect().item())
    with output.open("rb") as file:
        return sum(piece.count(b"\n") for piece in iter(lambda: file.read(1 << 24), b""))


def prepare(options: argparse.Namespace, job: Job, size: int, source: Path, target: Path) -> dict[str, Task]:
    data.write(data.records(job.shape, options.seed, options.real), job.form, size, source)
    peers = {name: task for name, with_peer in PEERS.items() if (task := with_peer(job, source, target))}
    return {"unspool": with_unspool(options.unspool, job, source, target), **peers}


def compare_records(options: argparse.Namespace, job: Job, folder: Path) -> None:
    """Order is left out, of keys and of records: ClickHouse need not keep it."""
    target, written = folder / "output", {}
    for name, task in prepare(options, job, SAMPLE_BYTES, folder / "sample", target).items():
        seconds(task, target)
        written[name] = sorted(
            json.dumps(json.loads(line), sort_keys=True) for line in target.read_bytes().splitlines()
        )
        if written[name] != written["unspool"]:
            sys.exit(f"{name} wrote records that differ from unspool's")


def measure(options: argparse.Namespace, job: Job, folder: Path) -> dict[str, float]:
    """Median seconds for each tool, the tools taking turns. One that is far behind runs only once."""
    target = folder / "output"
    tasks = prepare(options, job, options.megabytes * 10**6, folder / "input", target)
    times, expected = {}, None
    for name, task in list(tasks.items()):
        times[name] = [seconds(task, target)]
        written = count_records(job, target)
        if expected is None:
            expected, tasks["write"], times["write"] = written, merely_writing(target, target), []
        elif written != expected:
            sys.exit(f"{name} wrote {written} records, and unspool {expected}")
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
            if name in MAIN | EXPRESSIONS | RESHAPING:
                compare_records(options, job, Path(folder))
            times = measure(options, job, Path(folder))
        ratios.append(min(times[peer] for peer in PEERS if peer in times) / times["unspool"])
        cells = [f"{times[column]:.3f}" if column in times else "" for column in columns]
        print(f"| {name} | {' | '.join(cells)} | {ratios[-1]:.2f}x |", flush=True)
    print(f"\nAgainst the best peer: worst {min(ratios):.2f}x, geometric mean {statistics.geometric_mean(ratios):.2f}x")


if __name__ == "__main__":
    main()
