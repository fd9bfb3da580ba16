"""Each job, as unspool and each peer would be asked to do it."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import polars as pl


@dataclass(frozen=True)
class Job:
    shape: str
    steps: list[str]
    sql: str
    frame: Callable[[pl.LazyFrame], pl.LazyFrame] | None
    jq: str | None
    # How the input is saved (see data.write), and how it reaches unspool.
    form: str = "lines"
    way: str = "file"
    clickhouse: str | None = None
    # csv or parquet, in place of JSON Lines.
    table: str | None = None


def explode(shape: str, field: str, step: str = "split-record key={}", form: str = "lines") -> Job:
    sql = f"SELECT * REPLACE (unnest({field}) AS {field}) FROM input"
    return Job(
        shape,
        [step.format(field)],
        sql,
        lambda frame: frame.explode(field, keep_nulls=False),
        f".{field} = .{field}[]?",
        form,
        clickhouse=f"SELECT * FROM input ARRAY JOIN {field}",
    )


def explode_inner(shape: str, parent: str, field: str) -> Job:
    return Job(
        shape,
        [f"split-record key={parent}.{field}"],
        f"SELECT * REPLACE (struct_update({parent}, {field} := unnest({parent}.{field})) AS {parent}) FROM input",
        lambda frame: (
            frame.with_columns(item=pl.col(parent).struct.field(field))
            .explode("item")
            .with_columns(pl.col(parent).struct.with_fields(pl.col("item").alias(field)))
            .drop("item")
        ),
        f".{parent}.{field} = .{parent}.{field}[]",
        "spaced",
    )


def split(shape: str, regex: str, sql: str, pieces: pl.Expr, jq: str) -> Job:
    return Job(
        shape,
        [f"split-value field=path regex={regex}"],
        f"SELECT * REPLACE (unnest({sql}) AS path) FROM input",
        lambda frame: frame.with_columns(path=pieces).explode("path"),
        f".path = (.path | {jq})",
    )


UNROLL = "unroll field={} keep_parent_fields=true"
EVENTS, TAGS = explode("events", "events"), explode("tags", "tags", UNROLL)
EVENT = pl.Struct({"timestamp": pl.String, "user_id": pl.Int64, "page_id": pl.Int64, "action": pl.String})
BODY = pl.col("body").str.json_decode(pl.Struct({"batch": pl.Int64, "region": pl.String, "events": pl.List(EVENT)}))

MAIN = {
    "events": EVENTS,
    "tags": TAGS,
    "orders": Job(
        "orders",
        ["field-zip first=itemID second=cost into=purchase", "pivoter field=purchase"],
        "SELECT *, {itemID: unnest(itemID), cost: unnest(cost)} AS purchase FROM input",
        lambda frame: (
            frame.with_columns(a="itemID", b="cost")
            .explode("a", "b")
            .select(pl.exclude("a", "b"), purchase=pl.struct(itemID="a", cost="b"))
        ),
        ". as $r | range(.itemID | length) as $i | $r | .purchase = {itemID: .itemID[$i], cost: .cost[$i]}",
        clickhouse="SELECT *, CAST((a, b), 'Tuple(itemID String, cost Int64)') AS purchase"
        " FROM input ARRAY JOIN itemID AS a, cost AS b",
    ),
    "paths": Job(
        "paths",
        ["path-unroll field=path into=prefix separator=."],
        "SELECT id, bytes, path, array_to_string(p[:n], '.') AS prefix FROM"
        " (SELECT *, unnest(range(1, len(p) + 1)) AS n FROM (SELECT *, string_split(path, '.') AS p FROM input))",
        lambda frame: (
            frame.with_columns(p=pl.col("path").str.split("."))
            .with_columns(n=pl.int_ranges(1, pl.col("p").list.len() + 1))
            .explode("n")
            .select(pl.exclude("p", "n"), prefix=pl.col("p").list.head("n").list.join("."))
        ),
        '(.path | split(".")) as $p | range($p | length) as $i | .prefix = ($p[:$i + 1] | join("."))',
        clickhouse="SELECT *, substringIndex(path, '.', n) AS prefix"
        " FROM input ARRAY JOIN range(1, countSubstrings(path, '.') + 2) AS n",
    ),
    "nested": Job(
        "nested",
        [UNROLL.format("scopes"), UNROLL.format("scopes.logs")],
        "SELECT service, {name: s.name, logs: unnest(s.logs)} AS scopes"
        " FROM (SELECT service, unnest(scopes) AS s FROM input)",
        lambda frame: (
            frame.explode("scopes").unnest("scopes").explode("logs").select("service", scopes=pl.struct("name", "logs"))
        ),
        ".scopes = .scopes[] | .scopes.logs = .scopes.logs[]",
        clickhouse="SELECT service,"
        " CAST((name, l), 'Tuple(name String, logs Tuple(body String, severity Int64, time String))') AS scopes"
        " FROM (SELECT service, s.name AS name, l FROM input ARRAY JOIN scopes AS s ARRAY JOIN s.logs AS l)",
    ),
}

STEPS = {
    "unroll into: .": Job(
        "events",
        ["unroll field=events into=. keep_parent_fields=true"],
        "SELECT batch, region, unnest(events, recursive := true) FROM input",
        lambda frame: frame.explode("events").unnest("events"),
        "del(.events) + .events[]",
    ),
    "unroll index_field": Job(
        "events",
        ["unroll field=events keep_parent_fields=[batch] index_field=i"],
        "SELECT batch, unnest(events) AS events, unnest(range(len(events))) AS i FROM input",
        lambda frame: frame.select("batch", "events", i=pl.int_ranges(pl.col("events").list.len())).explode(
            "events", "i"
        ),
        "range(.events | length) as $i | {batch, events: .events[$i], i: $i}",
    ),
    "split-value": split("lists", ";", "string_split(path, ';')", pl.col("path").str.split(";"), 'split(";")[]'),
    "split-value regex": split(
        "lists",
        r"\s*;\s*",
        r"string_split_regex(path, '\s*;\s*')",
        pl.col("path").str.replace_all(r"\s*;\s*", ";").str.split(";"),
        r'splits("\\s*;\\s*")',
    ),
    "json-unroll": Job(
        "quoted",
        ["json-unroll field=body path=events"],
        "SELECT id, json_merge_patch(rest, json_object('events', item))::TEXT AS body FROM (SELECT id,"
        """ json_merge_patch(body, '{"events":null}') AS rest, unnest(body->'$.events[*]') AS item FROM input)""",
        lambda frame: (
            frame.with_columns(BODY)
            .unnest("body")
            .explode("events")
            .select("id", body=pl.struct("batch", "region", "events").struct.json_encode())
        ),
        ".body = (.body | fromjson | .events = .events[] | tojson)",
    ),
    "unnest": explode("events", "events", "unnest unnest_key={}"),
    "unnest expand_fields": Job(
        "tags",
        ["unnest unnest_key=client expand_fields=all"],
        "SELECT *, unnest(client) FROM input",
        lambda frame: frame.with_columns(pl.col("client").struct.unnest()),
        ". + .client",
    ),
    "join-records (stateful)": Job(
        "rows",
        ["join-records key=events"],
        "SELECT any_value(batch) AS batch, any_value(region) AS region, list(events) AS events"
        " FROM (SELECT *, (row_number() OVER () - 1) // 10 AS run FROM input) GROUP BY run",
        lambda frame: (
            frame.group_by(pl.col("batch").rle_id().alias("run"), maintain_order=True)
            .agg(pl.first("batch", "region"), "events")
            .drop("run")
        ),
        None,
    ),
    "parse-json": Job(
        "quoted",
        ["parse-json field=body"],
        "SELECT id, body::JSON AS body FROM input",
        lambda frame: frame.with_columns(BODY),
        ".body |= fromjson",
    ),
    "fields": Job(
        "tags",
        ["fields remove=message,metric_3 rename={id: key}"],
        "SELECT * EXCLUDE (message, metric_3, id), id AS key FROM input",
        lambda frame: frame.drop("message", "metric_3").rename({"id": "key"}),
        ".key = .id | del(.message, .metric_3, .id)",
    ),
    "filter": Job(
        "tags",
        ["split-record key=tags filter=client.region == 'eu-west-1' && metric_0 > 1000"],
        "SELECT * REPLACE (unnest(CASE WHEN client.region = 'eu-west-1' AND metric_0 > 1000"
        " THEN to_json(tags)->'$[*]' ELSE [to_json(tags)] END) AS tags) FROM input",
        None,
        'if .client.region == "eu-west-1" and .metric_0 > 1000 then .tags = .tags[] end',
    ),
    "if": Job(
        "events",
        [
            "if condition=region.startsWith('eu')"
            " then=[{type: split-record, key: events}] else=[{type: fields, keep: batch}]"
        ],
        "SELECT batch, region, unnest(CASE WHEN starts_with(region, 'eu') THEN events ELSE [NULL] END) FROM input",
        lambda frame: frame.with_columns(pl.when(pl.col("region").str.starts_with("eu")).then("events")).explode(
            "events"
        ),
        'if .region | startswith("eu") then .events = .events[] else {batch} end',
    ),
}

FORMS = {
    f"events, {form}": replace(EVENTS, form=form) for form in "lines spaced pretty array document gzip files".split()
}

WAYS = {
    **{f"events, {way}": replace(EVENTS, way=way) for way in ("pipe", "library", "third-party", "native", "python")},
    "tags, third-party": replace(TAGS, way="third-party"),
}

SHAPES = {
    **{shape: explode(shape, "tags") for shape in ("tiny", "wide", "escapes", "long")},
    **{shape: explode(shape, "events") for shape in ("megabyte", "ones")},
}

REAL = {
    "earthquakes": explode_inner("earthquakes", "geometry", "coordinates"),
    "worldcup": explode("worldcup", "goals1", UNROLL, "spaced"),
    "patients": explode("patients", "identifier", form="spaced"),
    "otlp": explode("otlp", "scopeMetrics", form="spaced"),
}
