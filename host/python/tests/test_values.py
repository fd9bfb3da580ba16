import collections
import dataclasses
import datetime as dt
import enum
import json
import random
import uuid
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pydantic
import pytest

import unspool


def as_json(frame):
    frame.write("out.jsonl")
    with open("out.jsonl") as file:
        return file.read().rstrip()


@dataclasses.dataclass
class Point:
    x: int


class Model(pydantic.BaseModel):
    day: dt.date


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (-(2**64) - 1, "-18446744073709551617"),
        (Decimal("1.10"), "1.10"),
        (dt.date(2030, 1, 31), '"2030-01-31"'),
        (dt.datetime(2030, 1, 31, 5, tzinfo=dt.UTC), '"2030-01-31T05:00:00+00:00"'),
        (dt.time(5, 6), '"05:06:00"'),
        (
            [dt.timedelta(days=1), dt.timedelta(milliseconds=-1500), np.timedelta64(-1500, "ms")],
            '["PT86400S","-PT1.5S","-PT1.5S"]',
        ),
        (
            [float("nan"), Decimal("NaN"), np.float32("nan"), pd.NA, pd.NaT, np.datetime64("NaT", "s")],
            "[null,null,null,null,null,null]",
        ),
        (
            [np.uint64(2**64 - 1), np.float32(0.1), np.float64(0.5), np.bool_(True), np.str_("é")],
            '[18446744073709551615,0.1,0.5,true,"é"]',
        ),
        (np.array([[0.1], [2]], dtype="f4"), "[[0.1],[2.0]]"),
        (
            [np.datetime64("2030-01-31T00:00:00.000000001"), pd.Timestamp("2030-01-31")],
            '["2030-01-31T00:00:00.000000001","2030-01-31T00:00:00"]',
        ),
        (uuid.UUID(int=1), '"00000000-0000-0000-0000-000000000001"'),
        ([enum.Enum("E", {"A": "a"}).A, enum.IntEnum("N", "B").B], '["a",1]'),
        (
            (Point(1), collections.namedtuple("P", "x")(2), Model(day="2030-01-31")),
            '[{"x":1},{"x":2},{"day":"2030-01-31"}]',
        ),
        (collections.Counter({7: 1, dt.date(2030, 1, 31): 2}), '{"7":1,"2030-01-31":2}'),
        ('\ud800 "\n', r'"\ud800 \"\n"'),
    ],
    ids=lambda value: type(value).__name__,
)
def test_each_kind_of_value_has_one_reading(value, text):
    assert as_json(unspool.from_records([{"v": value}])) == f'{{"v":{text}}}'


def looped():
    inside = []
    inside.append(inside)
    return inside


@pytest.mark.parametrize(
    ("value", "words"),
    [
        ({1}, "a value of type set"),
        (b"x", "bytes"),
        (float("inf"), "an infinite number"),
        (Decimal("-Infinity"), "an infinite number"),
        (np.complex64(1), "a value of type complex"),
        ({None: 1}, "a key of type NoneType"),
        (looped(), "inside itself"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_value_that_json_cannot_hold_is_named_with_its_record_and_field(value, words):
    with pytest.raises(unspool.UnsupportedValueError, match=rf"^record 2, field `a.b\[1\].*{words}") as caught:
        unspool.from_records([{}, {"a": {"b": [0, value]}}]).collect()
    assert caught.value.line == 2


def test_arrow_values_are_read_as_pythons_are():
    table = pa.table(
        {
            "day": [dt.date(2030, 1, 31)],
            "at": pa.array([0], pa.timestamp("s", "Europe/Oslo")),
            "took": [dt.timedelta(milliseconds=1500)],
            "cost": [Decimal("1.10")],
            "big": pa.array([2**64 - 1], pa.uint64()),
            "nan": [float("nan")],
            "none": pa.array([None], pa.binary()),
            "kind": pa.array(["x"]).dictionary_encode(),
            "map": pa.array([[("k", 0.1)]], pa.map_(pa.string(), pa.float32())),
        }
    )
    assert as_json(unspool.from_arrow(table)) == (
        '{"day":"2030-01-31","at":"1970-01-01T01:00:00+01:00","took":"PT1.5S","cost":1.10,"big":18446744073709551615,'
        '"nan":null,"none":null,"kind":"x","map":{"k":0.1}}'
    )
    for column, words in ([1.0, float("inf")], "an infinite number"), ([None, b"x"], "bytes"):
        with pytest.raises(unspool.UnsupportedValueError, match=f"record 2, field `v`: JSON cannot hold {words}"):
            unspool.from_arrow(pa.table({"v": column})).collect()


def test_integers_of_any_size_stay_exact():
    records = [{"n": n} for n in (2**53 + 1, 2**63, -(2**63) - 1, 7**9000)]
    assert unspool.from_records(records).map(dict).collect() == records


def test_a_number_that_no_double_was_written_as_is_a_decimal():
    texts = [
        "0.1",
        "1.500000000000000000000",
        "0.10000000000000001",
        "-0.0",
        "0e999",
        "0.123456789012345678",
        "1e400",
        "1e-400",
    ]
    (numbers,) = unspool.read_json(f"[{','.join(texts)}]".encode(), keep_arrays=True).collect()
    assert list(map(repr, numbers)) == [repr(float(text)) for text in texts[:5]] + [
        repr(Decimal(text)) for text in texts[5:]
    ]


def test_records_are_what_json_loads_gives_and_share_nothing_mutable():
    chance = random.Random(1)

    def value(depth):
        kind = chance.random() if depth else 1
        parts = [value(depth - 1) for _ in range(chance.choice([0, 1, 2, 2, 3]))] if kind < 0.5 else []
        keys = [chance.choice(['"a"', '"b"', r'"\u0061"', r'"\ud800"', '"' + "k" * 40 + '"']) for _ in parts]
        if kind < 0.35:
            return "{" + ",".join(map(":".join, zip(keys, parts, strict=True))) + "}"
        return (
            f"[{','.join(parts)}]"
            if kind < 0.5
            else chance.choice(["1", "1.0", "true", "null", '"1"', r'"\u00e9\udc00"'])
        )

    lines = [line for _ in range(5000) for line in [value(3)] * chance.choice([1, 2])]
    records = unspool.read_json("\n".join(lines).encode(), keep_arrays=True).collect()
    assert list(map(repr, records)) == [repr(json.loads(line)) for line in lines]

    def containers(value):
        if isinstance(value, dict | list):
            yield id(value)
            for part in value.values() if isinstance(value, dict) else value:
                yield from containers(part)

    ids = list(containers(records))
    assert len(ids) == len(set(ids))
