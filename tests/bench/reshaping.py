"""Jobs for the steps that zip, walk, pivot, flatten, decode and extract. Each peer knows the whole schema."""

import polars as pl
from data import TREE_LEVELS
from jobs import Job

SERIES = ["time", "temperature", "wind"]
LEAVES = [
    "time",
    "message",
    "kube.pod",
    "kube.region",
    "kube.labels.app",
    "kube.labels.tier",
    "http.status",
    "http.bytes",
]
FLAT = f"""SELECT {", ".join(f'{leaf} AS "{leaf}"' for leaf in LEAVES)} FROM input"""
GROUPS = ["time", "host", "program", "pid", "text"]
LINE = r"^(?P<time>\S+) (?P<host>\S+) (?P<program>\w+)\[(?P<pid>\d+)\]: (?P<text>.*)"


def leaf_column(leaf: str) -> pl.Expr:
    first, *rest = leaf.split(".")
    column = pl.col(first)
    for key in rest:
        column = column.struct.field(key)
    return column.alias(leaf)


def nodes_sql(depth: int = 0, node: str = "input") -> str:
    """Every node as one list. Knowing the depth spares a recursive query, and a second reading of the file."""
    own = f"[{{name: {node}.name, size: {node}.size, depth: {depth}}}]"
    if depth + 1 == TREE_LEVELS:
        return own
    return f"{own} || flatten(list_transform({node}.children, lambda n{depth}: {nodes_sql(depth + 1, f'n{depth}')}))"


def nodes_clickhouse(depth: int = 0, node: str = "") -> str:
    own = f"[({node}name, {node}size, {depth})]"
    if depth + 1 == TREE_LEVELS:
        return own
    below = f"arrayMap(n{depth} -> {nodes_clickhouse(depth + 1, f'n{depth}.')}, {node}children)"
    return f"arrayConcat({own}, arrayFlatten({below}))"


def nodes_frame(frame: pl.LazyFrame) -> pl.LazyFrame:
    levels = [frame.cache()]
    while len(levels) < TREE_LEVELS:
        levels.append(levels[-1].select("children").explode("children").unnest("children"))
    return pl.concat(level.select("name", "size", depth=depth) for depth, level in enumerate(levels))


def to_object(shape: str, options: str, sql: str, clickhouse: str) -> Job:
    """Polars has no object whose keys differ from row to row."""
    return Job(
        shape,
        [f"to-object field=attributes {options}"],
        f"SELECT * REPLACE (map_from_entries({sql}) AS attributes) FROM input",
        None,
        None,
        clickhouse=f"SELECT * REPLACE (mapFromArrays(attributes.key, {clickhouse}) AS attributes) FROM input",
    )


def flatten(shape: str) -> Job:
    return Job(shape, ["flatten"], FLAT, lambda frame: frame.select(map(leaf_column, LEAVES)), None, clickhouse=FLAT)


def extract(regex: str) -> Job:
    return Job(
        "syslog",
        [f"extract field=line regex='{regex}'"],
        f"SELECT *, unnest(regexp_extract(line, '{regex}', {GROUPS})) FROM input",
        lambda frame: frame.with_columns(groups=pl.col("line").str.extract_groups(regex)).unnest("groups"),
        None,
        clickhouse=f"SELECT id, line, {', '.join(f'found[{n}] AS {name}' for n, name in enumerate(GROUPS, 1))}"
        f" FROM (SELECT *, extractGroups(line, {regex!r}) AS found FROM input)",
    )


RESHAPING = {
    "zip-unroll": Job(
        "orders",
        ["zip-unroll fields=itemID,cost"],
        "SELECT * REPLACE (unnest(itemID) AS itemID, unnest(cost) AS cost) FROM input",
        lambda frame: frame.explode("itemID", "cost"),
        None,
        clickhouse="SELECT * FROM input ARRAY JOIN itemID, cost",
    ),
    "zip-unroll, wildcard": Job(
        "forecast",
        ["zip-unroll fields=hourly.*"],
        f"SELECT site, {{{', '.join(f'{name}: unnest(hourly.{name})' for name in SERIES)}}} AS hourly FROM input",
        lambda frame: frame.unnest("hourly").explode(SERIES).select("site", hourly=pl.struct(SERIES)),
        None,
        clickhouse="SELECT site, CAST((a, b, c), 'Tuple(time String, temperature Float64, wind Int64)') AS hourly"
        " FROM (SELECT site, a, b, c FROM input"
        " ARRAY JOIN hourly.time AS a, hourly.temperature AS b, hourly.wind AS c)",
    ),
    "tree-unroll": Job(
        "tree",
        ["tree-unroll children=children depth_field=depth"],
        f"SELECT unnest({nodes_sql()}, recursive := true) FROM input",
        nodes_frame,
        None,
        clickhouse="SELECT node.1 AS name, node.2 AS size, node.3 AS depth"
        f" FROM (SELECT arrayJoin({nodes_clickhouse()}) AS node FROM input)",
    ),
    "to-object": to_object("attributes", "", "attributes", "attributes.value"),
    "to-object, wildcard": to_object(
        "tagged",
        "value=value.*",
        "list_transform(attributes, lambda a: (a.key, coalesce(a.value.stringValue, a.value.intValue)))",
        "arrayMap(v -> if(empty(v.stringValue), v.intValue, v.stringValue), attributes.value)",
    ),
    "flatten": flatten("pods"),
    "flatten, keys in any order": flatten("shuffled"),
    "decode": Job(
        "encoded",
        ["decode field=data from=base64"],
        "SELECT * REPLACE (decode(from_base64(data)) AS data) FROM input",
        lambda frame: frame.with_columns(pl.col("data").str.decode("base64").cast(pl.String)),
        None,
        clickhouse="SELECT * REPLACE (base64Decode(data) AS data) FROM input",
    ),
    "extract": extract(LINE),
    "extract, backtracking": extract(LINE.replace(r"\w+", ".+")),
    "unroll, wildcard": Job(
        "nested",
        ["unroll field=scopes[*].logs into=log keep_parent_fields=[service]"],
        "SELECT service, unnest(scope.logs) AS log FROM (SELECT service, unnest(scopes) AS scope FROM input)",
        lambda frame: frame.explode("scopes").select("service", log=pl.col("scopes").struct["logs"]).explode("log"),
        None,
        clickhouse="SELECT service, log FROM input ARRAY JOIN scopes AS scope ARRAY JOIN scope.logs AS log",
    ),
}
