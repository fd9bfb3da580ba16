#!/usr/bin/env python3
"""Times the Python package beside pandas, Polars and plain loops, and prints a table in Markdown.

Needs `pip install ./host/python pandas polars pyarrow`. Polars is told the schema. Each rival must give the same rows.
"""

import argparse
import gc
import json
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import data
import pandas as pd
import polars as pl

import unspool

Record = dict[str, Any]


@dataclass(frozen=True)
class Job:
    chain: Callable[[unspool.Frame], unspool.Frame]
    loop: Callable[[Iterator[Record]], list[Record]]
    normalize: Callable[[list[Record]], pd.DataFrame]
    polars: Callable[[pl.LazyFrame], pl.LazyFrame]


JOBS = {
    "events": Job(
        lambda frame: frame.unroll("events", into=".", keep_parent_fields=True),
        lambda records: [{"batch": r["batch"], "region": r["region"], **e} for r in records for e in r["events"]],
        lambda records: pd.json_normalize(records, "events", ["batch", "region"]),
        lambda frame: frame.explode("events").unnest("events"),
    ),
    "tags": Job(
        lambda frame: frame.flatten("client", prefix="").split_record("tags"),
        lambda records: [
            {**r, **client, "tags": tag} for r in records for client in [r.pop("client")] for tag in r["tags"]
        ],
        lambda records: pd.json_normalize(records).explode("tags"),
        lambda frame: frame.unnest("client").explode("tags"),
    ),
    "nested": Job(
        lambda frame: frame.unroll("scopes[*].logs", into=".", keep_parent_fields=["service"]),
        lambda records: [{"service": r["service"], **log} for r in records for s in r["scopes"] for log in s["logs"]],
        lambda records: pd.json_normalize(records, ["scopes", "logs"], "service"),
        lambda frame: (
            frame.explode("scopes").select("service", log=pl.col("scopes").struct["logs"]).explode("log").unnest("log")
        ),
    ),
}


def seconds(task: Callable[[], Any]) -> tuple[float, int]:
    """With the collection that the result has made due, and without the time to free it."""
    gc.collect()
    start = time.perf_counter()
    result = task()
    gc.collect(0)
    return time.perf_counter() - start, len(result)


def compare(name: str, rival: str, own: Callable[[], Any], theirs: Callable[[], Any], runs: int) -> None:
    pairs = [(seconds(own), seconds(theirs)) for _ in range(runs)]
    assert all(mine[1] == other[1] for mine, other in pairs), f"{name}: the numbers of rows differ"
    mine, other = (statistics.median(pair[side][0] for pair in pairs) for side in (0, 1))
    print(f"| {name} | {mine:.3f} | {rival} | {other:.3f} | {other / mine:.2f}x |", flush=True)


def measure(name: str, job: Job, path: Path, runs: int) -> None:
    def records() -> Iterator[Record]:
        with path.open() as file:
            yield from map(json.loads, file)

    def frame() -> unspool.Frame:
        return job.chain(unspool.read_json(path))

    def polars() -> pl.DataFrame:
        return job.polars(pl.scan_ndjson(path, schema=schema)).collect()

    schema = pl.scan_ndjson(path, infer_schema_length=2000).collect_schema()
    assert frame().to_polars().equals(polars())
    assert frame().head(100) == job.loop(record for record, _ in zip(records(), range(100), strict=False))[:100]
    compare(f"{name}, `to_polars`", "Polars", lambda: frame().to_polars(), polars, runs)
    compare(
        f"{name}, `to_pandas`",
        "`json_normalize`",
        lambda: frame().to_pandas(),
        lambda: job.normalize(list(records())),
        1 + runs // 3,
    )
    compare(f"{name}, `collect`", "`json.loads` loop", lambda: frame().collect(), lambda: job.loop(records()), runs)


def small_calls(seed: int) -> None:
    ten = [record for record, _ in zip(data.records("events", seed, Path()), range(10), strict=False)]
    one = unspool.Pipeline().unroll("events", into=".", keep_parent_fields=True)
    print("\n| A call on ten records | Median, ms | 99th percentile |\n|---|--:|--:|")
    for name, pipeline in [
        ("One step", one),
        ("Four steps", one.flatten().set("n", value="batch + 1").fields(remove="region")),
        ("One step and a function", one.map(dict)),
    ]:
        times = []
        for _ in range(2000):
            start = time.perf_counter()
            pipeline(ten).collect()
            times.append(1000 * (time.perf_counter() - start))
        print(f"| {name} | {statistics.median(times):.2f} | {statistics.quantiles(times, n=100)[-1]:.2f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(JOBS), help=f"of {', '.join(JOBS)}")
    parser.add_argument("--megabytes", type=int, default=100)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    print("| Job | unspool | Rival | Its time | Ratio |\n|---|--:|---|--:|--:|")
    for name in options.names:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "input.jsonl")
            data.write(data.records(name, options.seed, Path()), "lines", options.megabytes * 10**6, path)
            measure(name, JOBS[name], path, options.runs)
    small_calls(options.seed)


if __name__ == "__main__":
    main()
