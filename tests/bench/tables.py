"""Nested JSON to a table."""

from dataclasses import replace

from jobs import MAIN, Job

FLAT_EVENTS = Job(
    "events",
    ["unroll field=events into=. keep_parent_fields=true"],
    "SELECT batch, region, unnest(events, recursive := true) FROM input",
    lambda frame: frame.explode("events").unnest("events"),
    None,
    clickhouse="SELECT batch, region, events.* FROM (SELECT * FROM input ARRAY JOIN events)",
)

FLAT = {
    # A table's columns need no step of their own, so these are named `events.action` and so on.
    "events": replace(FLAT_EVENTS, steps=["split-record key=events"]),
    "events, lifted": FLAT_EVENTS,
    "tags": replace(
        MAIN["tags"],
        sql="SELECT * EXCLUDE (client) REPLACE (unnest(tags) AS tags), client.* FROM input",
        frame=lambda frame: frame.explode("tags").unnest("client"),
        jq=None,
        clickhouse="SELECT * EXCEPT client, client.* FROM input ARRAY JOIN tags",
    ),
}

TABLES = {
    f"{name}, to {table}": replace(job, table=table) for table in ("csv", "parquet") for name, job in FLAT.items()
}
