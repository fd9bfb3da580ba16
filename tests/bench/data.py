"""Seeded benchmark inputs."""

import base64
import gzip
import json
import random
from collections.abc import Callable, Iterator
from itertools import count, cycle
from pathlib import Path
from typing import Any

Record = dict[str, Any]
WORDS = "alpha bravo cache delta error fetch grant hotel index join kilo login merge node order".split()
REGIONS = ["eu-west-1", "us-east-1", "ap-south-1", "são-paulo", "東京"]

# This much is generated, and then repeated: far more than a cache or a branch predictor holds.
DISTINCT_BYTES = 10_000_000
SMALL_FILES = 5000
TREE_LEVELS = 4


def sentence(rng: random.Random, words: int) -> str:
    text = " ".join(rng.choices(WORDS, k=words))
    return f'{text} path="C:\\tmp"' if rng.random() < 0.05 else text


def timestamp(rng: random.Random) -> str:
    return f"2026-03-28T09:{rng.randrange(60):02}:{rng.randrange(60):02}.{rng.randrange(10**9):09}Z"


def event(rng: random.Random) -> Record:
    numbers = {"user_id": rng.randrange(10**6), "page_id": rng.randrange(500)}
    return {"timestamp": timestamp(rng), **numbers, "action": sentence(rng, 2)}


def events(rng: random.Random, n: int, fewest: int = 1, most: int = 20) -> Record:
    """A small parent around an array of objects."""
    return {"batch": n, "region": rng.choice(REGIONS), "events": [event(rng) for _ in range(rng.randint(fewest, most))]}


def tags(rng: random.Random, n: int, metrics: int = 8) -> Record:
    """A wide parent around a few scalars."""
    record: Record = {"id": n, "message": sentence(rng, 25)}
    record |= {f"metric_{i}": rng.randrange(10**5) for i in range(metrics)}
    record["tags"] = rng.sample(WORDS, rng.randint(1, 5))
    record["client"] = {"region": rng.choice(REGIONS), "agent": sentence(rng, 6)}
    return record


def orders(rng: random.Random, n: int) -> Record:
    """Two parallel lists of one length."""
    items = range(rng.randint(1, 8))
    lists = {"itemID": [f"SKU-{rng.randrange(10**6)}" for _ in items], "cost": [rng.randrange(10**5) for _ in items]}
    return {"order": n, "customer": sentence(rng, 2), **lists}


def paths(rng: random.Random, n: int, separator: str = ".") -> Record:
    """A delimited path."""
    return {"id": n, "bytes": rng.randrange(10**6), "path": separator.join(rng.choices(WORDS, k=rng.randint(2, 6)))}


def nested(rng: random.Random, n: int) -> Record:
    """Two levels of arrays, as in an OTLP export."""

    def log() -> Record:
        return {"time": timestamp(rng), "severity": rng.randrange(24), "body": sentence(rng, 10)}

    def scope() -> Record:
        return {"name": rng.choice(WORDS), "logs": [log() for _ in range(rng.randint(1, 10))]}

    return {"service": f"svc-{n % 97}", "scopes": [scope() for _ in range(rng.randint(1, 4))]}


def requests(rng: random.Random, n: int) -> Record:
    """A web server's log line."""
    return {
        "id": n,
        "time": timestamp(rng),
        "level": rng.choice(["debug", "info", "warn", "error"]),
        "status": rng.choice([200, 200, 200, 304, 404, 500]),
        "bytes": rng.randrange(10**6),
        "path": "/" + paths(rng, n, "/")["path"],
        "message": sentence(rng, 8),
        "timings": [rng.randrange(1000) for _ in range(rng.randint(1, 6))],
    }


def forecast(rng: random.Random, n: int) -> Record:
    """Parallel time series under one key."""
    hours = range(rng.randint(12, 24))
    # No temperature is whole, because ClickHouse would write `4.0` as `4`.
    series = {
        "temperature": [rng.randrange(-99, 400, 2) / 10 for _ in hours],
        "wind": [rng.randrange(90) for _ in hours],
    }
    return {"site": n, "hourly": {"time": [f"2026-03-28T{hour:02}:00" for hour in hours], **series}}


def tree(rng: random.Random, n: int, levels: int = TREE_LEVELS) -> Record:
    """Folders within folders."""
    node: Record = {"name": f"{rng.choice(WORDS)}-{rng.randrange(1000)}", "size": rng.randrange(10**6)}
    return node | {"children": [tree(rng, n, levels - 1) for _ in range(rng.randint(1, 4))]} if levels > 1 else node


def attributes(rng: random.Random, n: int) -> Record:
    """A list of names and values."""
    pairs = [{"key": f"app.{word}", "value": sentence(rng, 2)} for word in rng.sample(WORDS, rng.randint(3, 10))]
    return {"time": timestamp(rng), "body": sentence(rng, 6), "attributes": pairs}


def tagged(rng: random.Random, n: int) -> Record:
    """The same, with each value under the name of its type, as in OTLP."""
    record = attributes(rng, n)
    for pair in record["attributes"]:
        pair["value"] = {"stringValue": pair["value"]} if rng.random() < 0.7 else {"intValue": str(rng.randrange(999))}
    return record


def pods(rng: random.Random, n: int) -> Record:
    """Objects within objects."""
    labels = {"app": rng.choice(WORDS), "tier": rng.choice(WORDS)}
    return {
        "time": timestamp(rng),
        "message": sentence(rng, 8),
        "kube": {"pod": f"web-{n % 997}", "region": rng.choice(REGIONS), "labels": labels},
        "http": {"status": rng.choice([200, 404, 500]), "bytes": rng.randrange(10**6)},
    }


def encoded(rng: random.Random, n: int) -> Record:
    """A payload in base64, as in a Kinesis record."""
    return {"sequence": n, "data": base64.b64encode(json.dumps(requests(rng, n)).encode()).decode()}


def syslog(rng: random.Random, n: int) -> Record:
    """A line of text with fields in it."""
    source = f"web-{n % 97} {rng.choice(WORDS)}[{rng.randrange(10**5)}]"
    return {"id": n, "line": f"{timestamp(rng)} {source}: {sentence(rng, 10)}"}


SHAPES: dict[str, Callable[[random.Random, int], Record]] = {
    **{shape.__name__: shape for shape in (events, tags, orders, paths, nested, requests)},
    **{shape.__name__: shape for shape in (forecast, tree, attributes, tagged, pods, encoded, syslog)},
    "lists": lambda rng, n: paths(rng, n, rng.choice([";", "; ", " ;  "])),
    "quoted": lambda rng, n: {"id": n, "body": json.dumps(events(rng, n), ensure_ascii=False)},
    "rows": lambda rng, n: {"batch": n // 10, "region": REGIONS[n // 10 % 5], "events": event(rng)},
    "tiny": lambda rng, n: {"tags": [rng.randrange(10) for _ in range(rng.randint(1, 3))]},
    "megabyte": lambda rng, n: events(rng, n, 10_000, 10_000),
    "wide": lambda rng, n: tags(rng, n, 500),
    "escapes": lambda rng, n: {"text": "".join(rng.choices(['"', "\\", "\n", "\x01", "ab"], k=3000)), "tags": [1, 2]},
    "shuffled": lambda rng, n: dict(sorted(pods(rng, n).items(), key=lambda _: rng.random())),
    "ones": lambda rng, n: events(rng, n, 1, 1),
    "long": lambda rng, n: {"id": n, "tags": [rng.randrange(10**6) for _ in range(100_000)]},
}

# Public files, from the folder given as --real, and the array whose items are the records.
REAL = {
    "earthquakes": ("earthquakes.json", "features"),
    "worldcup": ("worldcup-2022.json", "matches"),
    "patients": ("fhir-patients.ndjson", None),
    "otlp": ("otlp-metrics.json", "resourceMetrics"),
}


def records(shape: str, seed: int, real: Path) -> Iterator[Record]:
    if shape in SHAPES:
        rng = random.Random(seed)
        return (SHAPES[shape](rng, n) for n in count())
    name, key = REAL[shape]
    text = (real / name).read_text()
    return cycle(json.loads(text)[key] if key else map(json.loads, text.splitlines()))


def write(source: Iterator[Record], form: str, size: int, path: Path) -> None:
    """Writes records that come to about `size` bytes as compact JSON Lines, saved in `form`."""
    texts: list[bytes] = []
    compact_size = 0
    # A whole number of the groups of ten in `rows`.
    while compact_size < min(size, DISTINCT_BYTES) or len(texts) % 10:
        record = next(source)
        compact = json.dumps(record, separators=(",", ":"), ensure_ascii=False)
        compact_size += len(compact.encode()) + 1
        is_spaced, indent = form in ("spaced", "pretty"), 2 if form == "pretty" else None
        texts.append((json.dumps(record, ensure_ascii=False, indent=indent) if is_spaced else compact).encode())
    texts *= max(1, round(size / compact_size))
    if form == "files":
        path.mkdir()
        for n in range(SMALL_FILES):
            (path / f"{n:05}.jsonl").write_bytes(b"\n".join(texts[4 * n : 4 * n + 4]) + b"\n")
    elif form in ("array", "document"):
        array = b"[" + b",".join(texts) + b"]"
        path.write_bytes(array if form == "array" else b'{"rows":' + array + b"}")
    else:
        lines = b"\n".join(texts) + b"\n"
        path.write_bytes(gzip.compress(lines, 6) if form == "gzip" else lines)
