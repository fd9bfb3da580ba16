"""Writes tables with unspool, and holds what DuckDB, pyarrow and `csv` read to the JSON that they came from."""

import csv
import json
import subprocess
from decimal import Decimal
from pathlib import Path

import duckdb
import pyarrow.csv
import pyarrow.parquet

TEXTS = ["", " ", 'a"b', "a,b", "a\tb", "line\r\nbreak", "\\", "é東😀", "null", "007", "-5"]


def write(lines, name):
    Path("in.jsonl").write_text("".join(f"{line}\n" for line in lines))
    return subprocess.run(
        ["unspool", "run", "--exact-cells", "-o", name, "in.jsonl"], check=True, capture_output=True, text=True
    ).stderr


def plain(value):
    """Without nulls in objects, since a table does not tell those from absent keys, and with exact numbers."""
    if isinstance(value, dict):
        return {key: plain(inner) for key, inner in value.items() if inner is not None}
    if isinstance(value, list):
        return [plain(item) for item in value]
    return Decimal(repr(value)) if isinstance(value, float) else value


def parquet_rows():
    rows = duckdb.execute("FROM 'out.parquet'")
    names = [name for name, *_ in rows.description]
    yield [dict(zip(names, row, strict=True)) for row in rows.fetchall()]
    yield pyarrow.parquet.read_table("out.parquet").to_pylist()


def check_parquet(lines, types, json_columns=()):
    said = write(lines, "out.parquet")
    assert [kind for _, kind, *_ in duckdb.execute("DESCRIBE FROM 'out.parquet'").fetchall()] == types
    assert all(f"`{name}`" in said for name in json_columns), said
    expected = [plain(json.loads(line, parse_float=Decimal)) for line in lines]
    for rows in parquet_rows():
        for row, record in zip(rows, expected, strict=True):
            texts = {name: json.loads(row[name], parse_float=Decimal) for name in json_columns if row[name]}
            assert plain(row | texts) == record, (row, record)


def cells(value, prefix=""):
    if not isinstance(value, dict) or not value:
        text = value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))
        return {prefix[:-1]: None if value is None else text}
    return {name: cell for key, inner in value.items() for name, cell in cells(inner, f"{prefix}{key}.").items()}


def check_text(lines, name, delimiter):
    write(lines, name)
    expected = [cells(json.loads(line, parse_float=str)) for line in lines]
    with open(name, newline="") as file:
        header, *rows = csv.reader(file, delimiter=delimiter, strict=True)
    assert header == list({column: None for row in expected for column in row})
    assert rows == [[row.get(column) or "" for column in header] for row in expected]

    with_nulls = [tuple(map(row.get, header)) for row in expected]
    options = "header = true, all_varchar = true, allow_quoted_nulls = false, quote = '\"', escape = '\"'"
    assert duckdb.execute(f"FROM read_csv('{name}', delim = '{delimiter}', {options})").fetchall() == with_nulls
    table = pyarrow.csv.read_csv(
        name,
        parse_options=pyarrow.csv.ParseOptions(delimiter=delimiter, newlines_in_values=True),
        convert_options=pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(header, pyarrow.string()),
            null_values=[""],
            strings_can_be_null=True,
            quoted_strings_can_be_null=False,
        ),
    )
    assert list(zip(*table.to_pydict().values(), strict=True)) == with_nulls


AWKWARD = [
    *(json.dumps({"text": text, "user": {"tags": [text, None]}}) for text in TEXTS),
    '{"big":9007199254740993,"huge":18446744073709551617,"ratio":0.10,"exact":9007199254740993,"ok":true}',
    '{"big":-9223372036854775808,"huge":-1,"ratio":1e-7,"exact":0.25,"user":{"tags":[]},"ok":null}',
    '{"big":7.0,"vast":123456789012345678901234567890123456789012345,"none":{},"mixed":"1"}',
    '{"mixed":{"a":[1]},"lines":[{"n":1},{"m":[[2],[]]},null],"user":null}',
]
check_parquet(
    [*AWKWARD, '{"user":{},"lines":[{}]}', "{}"],
    [
        *("VARCHAR", "STRUCT(tags VARCHAR[])", "BIGINT", "DECIMAL(38,0)", "DOUBLE", "DECIMAL(38,2)", "BOOLEAN"),
        *("VARCHAR", "VARCHAR", "VARCHAR", "STRUCT(n BIGINT, m BIGINT[][])[]"),
    ],
    ["vast", "none", "mixed"],
)
check_text(AWKWARD, "out.csv", ",")
check_text(AWKWARD, "out.tsv", "\t")

# Enough distinct values that no column gets by with a dictionary, and then a record that changes the types.
VARIED = [
    {
        "hash": n * 0x9E3779B97F4A7C15 % 2**64 - 2**63,
        "name": f"the same start, é{n * 7919}" if n % 5 else None,
        "items": [{"n": n + m, "eighths": n / 8, "odd": m % 2 == 1} for m in range(n % 4)],
    }
    for n in range(150_000)
]
lines = [json.dumps(record) for record in VARIED]
check_parquet(lines, ["BIGINT", "VARCHAR", "STRUCT(n BIGINT, eighths DOUBLE, odd BOOLEAN)[]"])
bounds = "min(stats_min_value), max(stats_max_value), sum(stats_null_count), count(*) > 1"
names = [record["name"] for record in VARIED if record["name"]]
assert duckdb.execute(
    f"SELECT {bounds} FROM parquet_metadata('out.parquet') WHERE path_in_schema = 'name'"
).fetchall() == [(min(names), max(names), 30_000, True)]
check_parquet([*lines, '{"hash":0.5,"name":1,"items":0}'], ["DECIMAL(38,1)", "VARCHAR", "VARCHAR"], ["name", "items"])

LATE = [f'{{"id":{n},"price":{n % 100},"code":{n % 7}}}' for n in range(999_999)]
LATE.append('{"id":18446744073709551616,"price":0.5,"code":"x","late":{"flag":true}}')
check_parquet(LATE, ["DECIMAL(38,0)", "DOUBLE", "VARCHAR", "STRUCT(flag BOOLEAN)"], ["code"])
check_text(LATE, "out.csv", ",")
highest = "SELECT stats_max_value FROM parquet_metadata('out.parquet') WHERE path_in_schema = 'price'"
row_groups = duckdb.execute(highest).fetchall()
assert len(row_groups) > 1 and float(row_groups[0][0]) == 99, row_groups

for lines, values in [([], []), (["{}"], ["{}"]), (["1", '{"value":2,"value":3}'], [1, 3])]:
    write(lines, "out.parquet")
    assert all(rows == [{"value": value} for value in values] for rows in parquet_rows())
write(['{"a":' * 1000 + "1" + "}" * 1000], "out.parquet")
assert all(len(rows) == 1 for rows in parquet_rows())
print("all read back")
