"""Jobs for `drop` and `set`: each kind of expression as a condition, and as a value."""

import polars as pl
from jobs import Job

RANKS = {"debug": 0, "info": 1, "warn": 2, "error": 3}
PATTERN = "^/(alpha|bravo|cache)/[a-z]+/.*e$"
MOMENT = "2026-03-28T09:30:00Z"
TIME = pl.col("time").str.to_datetime("%Y-%m-%dT%H:%M:%S%.fZ", time_unit="ns", time_zone="UTC")


def drop(cel: str, sql: str, clickhouse: str, column: pl.Expr) -> Job:
    return Job(
        "requests",
        [f"drop condition={cel}"],
        f"SELECT * FROM input WHERE NOT ({sql})",
        lambda frame: frame.filter(~column),
        None,
        clickhouse=f"SELECT * FROM input WHERE NOT ({clickhouse})",
    )


def assign(cel: str, sql: str, clickhouse: str, column: pl.Expr) -> Job:
    return Job(
        "requests",
        [f"set field=result value={cel}"],
        f"SELECT *, {sql} AS result FROM input",
        lambda frame: frame.with_columns(result=column),
        None,
        clickhouse=f"SELECT *, {clickhouse} AS result FROM input",
    )


COMPARISONS = (
    'status >= 400 && bytes < 500000 || level == "debug"',
    "status >= 400 AND bytes < 500000 OR level = 'debug'",
    "toBool(status >= 400 AND bytes < 500000 OR level = 'debug')",
    (pl.col("status") >= 400) & (pl.col("bytes") < 500000) | (pl.col("level") == "debug"),
)

REGEX = (
    f'path.matches("{PATTERN}")',
    f"regexp_matches(path, '{PATTERN}')",
    f"toBool(match(path, '{PATTERN}'))",
    pl.col("path").str.contains(PATTERN),
)

EXPRESSIONS = {
    "drop, comparisons": drop(*COMPARISONS),
    "set, comparisons": assign(*COMPARISONS),
    "drop, string functions": drop(
        'path.startsWith("/alpha") || message.upperAscii().contains("CACHE")',
        "starts_with(path, '/alpha') OR contains(upper(message), 'CACHE')",
        "startsWith(path, '/alpha') OR position(upper(message), 'CACHE') > 0",
        pl.col("path").str.starts_with("/alpha")
        | pl.col("message").str.to_uppercase().str.contains("CACHE", literal=True),
    ),
    "set, string functions": assign(
        'level.upperAscii() + " " + path.replace("/", ".")',
        "upper(level) || ' ' || replace(path, '/', '.')",
        "concat(upper(level), ' ', replaceAll(path, '/', '.'))",
        pl.col("level").str.to_uppercase() + " " + pl.col("path").str.replace_all("/", ".", literal=True),
    ),
    "drop, regular expression": drop(*REGEX),
    "set, regular expression": assign(*REGEX),
    "drop, timestamp": drop(
        f'timestamp(time) < timestamp("{MOMENT}")',
        f"time::TIMESTAMP < '{MOMENT}'::TIMESTAMP",
        f"parseDateTime64BestEffort(time, 9, 'UTC') < parseDateTime64BestEffort('{MOMENT}', 9, 'UTC')",
        TIME < pl.datetime(2026, 3, 28, 9, 30, time_unit="ns", time_zone="UTC"),
    ),
    "set, timestamp": assign(
        "timestamp(time).getMinutes()",
        "minute(time::TIMESTAMP)",
        "toMinute(parseDateTime64BestEffort(time, 9, 'UTC'))",
        TIME.dt.minute(),
    ),
    "drop, map literal": drop(
        f"{RANKS}[level] < 2",
        f"(MAP {RANKS})[level] < 2",
        f"transform(level, {[*RANKS]}, {[*RANKS.values()]}, 0) < 2",
        pl.col("level").replace_strict(RANKS) < 2,
    ),
    "set, map literal": assign(
        '{"code": status, "bits": bytes * 8, "url": path}',
        "{code: status, bits: bytes * 8, url: path}",
        "CAST((status, bytes * 8, path), 'Tuple(code Int64, bits Int64, url String)')",
        pl.struct(code="status", bits=pl.col("bytes") * 8, url="path"),
    ),
    "drop, macro": drop(
        "timings.exists(t, t > 800)",
        "len(list_filter(timings, lambda t: t > 800)) > 0",
        "arrayExists(t -> t > 800, timings)",
        pl.col("timings").list.eval(pl.element() > 800).list.any(),
    ),
    "set, macro": assign(
        "timings.map(t, t * 1000)",
        "list_transform(timings, lambda t: t * 1000)",
        "arrayMap(t -> t * 1000, timings)",
        pl.col("timings") * 1000,
    ),
}
