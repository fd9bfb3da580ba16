"""Prepares a job for each peer. Only what the returned function does is timed.

ClickHouse, DuckDB and Polars are already loaded, know the schema and have every core: their best case.
"""

import json
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

import chdb.session  # type: ignore[import-not-found, unused-ignore]
import duckdb
import polars as pl
from jobs import Job

Task = Callable[[], object]


CLICKHOUSE: Any = chdb.session.Session()  # type: ignore[no-untyped-call, unused-ignore]
# Left to itself, it would allow for nulls, take timestamps for dates, and write numbers and slashes differently.
for setting in (
    "schema_inference_make_columns_nullable",
    "input_format_try_infer_datetimes",
    "output_format_json_quote_64bit_integers",
    "output_format_json_escape_forward_slashes",
):
    CLICKHOUSE.query(f"SET {setting} = 0")


def with_clickhouse(job: Job, source: Path, target: Path) -> Task | None:
    if job.clickhouse is None or job.form != "lines":
        return None
    described = str(CLICKHOUSE.query(f"DESCRIBE file('{source}', JSONEachRow)", "JSONEachRow"))
    columns = ", ".join("`{name}` {type}".format(**json.loads(line)) for line in described.splitlines())
    rows = job.clickhouse.replace("FROM input", f"FROM file('{source}', JSONEachRow, '{columns}')")
    form = {None: "JSONEachRow", "csv": "CSVWithNames", "parquet": "Parquet"}[job.table]
    return lambda: CLICKHOUSE.query(f"INSERT INTO FUNCTION file('{target}', {form}) {rows}")


def with_duckdb(job: Job, source: Path, target: Path) -> Task:
    files = f"{source}/*" if job.form == "files" else source
    layout = {"array": "array", "document": "unstructured", "pretty": "unstructured"}.get(job.form, "newline_delimited")
    limit = source.stat().st_size if job.form == "document" else 1 << 24
    options = f"'{files}', format = '{layout}', maximum_object_size = {limit}"
    options += ", compression = 'gzip'" * (job.form == "gzip")
    # Left to guess, it would take timestamps for dates and wide objects for maps, and write them differently.
    plainly = "timestampformat = 'none', dateformat = 'none', map_inference_threshold = -1"
    guess = f"DESCRIBE FROM read_json({options}, {plainly})"
    columns = {name: kind for name, kind, *_ in duckdb.execute(guess).fetchall()}
    scan = f"read_json({options}, columns = $columns)"
    rows = (
        f"SELECT unnest(row) FROM (SELECT unnest(rows) AS row FROM {scan})"
        if job.form == "document"
        else f"FROM {scan}"
    )
    query = f"COPY (WITH input AS ({rows}) {job.sql}) TO '{target}' (FORMAT {job.table or 'json'})"
    return lambda: duckdb.execute(query, {"columns": columns})


def with_polars(job: Job, source: Path, target: Path) -> Task | None:
    if (reshape := job.frame) is None or job.form == "pretty":
        return None
    if job.form in ("array", "document"):
        whole = pl.read_json(source).schema

        def read() -> pl.LazyFrame:
            frame = pl.read_json(source, schema=whole).lazy()
            return frame.explode("rows").unnest("rows") if job.form == "document" else frame

        return lambda: reshape(read()).sink_ndjson(target)
    files = f"{source}/*" if job.form == "files" else source
    schema = pl.scan_ndjson(files, infer_schema_length=2000).collect_schema()
    return lambda: getattr(reshape(pl.scan_ndjson(files, schema=schema)), f"sink_{job.table or 'ndjson'}")(target)


def with_jaq(job: Job, source: Path, target: Path) -> Task | None:
    if job.jq is None or not shutil.which("jaq"):
        return None
    program = {"array": ".[] | ", "document": ".rows[] | "}.get(job.form, "") + job.jq
    read = {"gzip": 'gzip -dc "$1"', "files": 'cat "$1"/*'}.get(job.form)
    script = f'{read} | jaq -c "$0" >"$2"' if read else 'jaq -c "$0" "$1" >"$2"'
    return lambda: subprocess.run(["sh", "-c", script, program, source, target], check=True)


PEERS: dict[str, Callable[[Job, Path, Path], Task | None]] = {
    "ClickHouse": with_clickhouse,
    "DuckDB": with_duckdb,
    "Polars": with_polars,
    "jaq": with_jaq,
}
