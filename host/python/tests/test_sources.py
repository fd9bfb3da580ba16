import gzip
import io
import os
import pickle
import threading
import uuid
from pathlib import Path

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import unspool

TEXT = b'{"a":1}\n{"a":2}\n'
RECORDS = [{"a": 1}, {"a": 2}]


def test_paths_folders_bytes_and_file_objects_give_the_same_records():
    Path("logs").mkdir()
    Path("logs/a.jsonl.gz").write_bytes(gzip.compress(TEXT))
    Path("b.json").write_text('[{"a": 1}, {"a": 2}]', encoding="utf-16")
    with open("logs/a.jsonl.gz", "rb") as packed, gzip.open("logs/a.jsonl.gz", "rt") as text:
        sources = [
            "logs",
            Path("b.json"),
            TEXT,
            bytearray(TEXT),
            memoryview(TEXT),
            io.StringIO(TEXT.decode()),
            packed,
            text,
        ]
        frame = unspool.read_json(sources)
        assert frame.collect() == frame.collect() == RECORDS * len(sources)


def test_every_input_setting_applies():
    document = '{"day":"é","rows":[{"n":NaN}]}'.encode("latin1")
    frame = unspool.read_json(
        document, items="rows", keep=["day"], non_finite="null", encoding="latin1", file_field="f"
    )
    assert frame.collect() == [{"day": "é", "n": None, "f": "bytes"}]
    assert unspool.read_json(b"[1]", keep_arrays=True).collect() == [[1]]
    assert unspool.read_json(b'{ "a":1}', raw_field="raw").collect() == [{"a": 1, "raw": '{ "a":1}'}]
    assert unspool.read_json(b"x y\n", format="lines").collect() == [{"_raw": "x y"}]


def test_a_frame_is_lazy_and_immutable():
    frame = unspool.read_json("later.jsonl")
    doubled = frame.set("a", value="a * 2")
    with pytest.raises(FileNotFoundError, match="later.jsonl"):
        frame.collect()
    Path("later.jsonl").write_bytes(TEXT)
    assert (doubled.collect(), frame.collect()) == ([{"a": 2}, {"a": 4}], RECORDS)


def test_any_value_is_one_record():
    records = [[1, 2], [], "text", 7, None, True, {}, [{"a": 1}], 8]
    assert unspool.from_records(records).collect() == records
    assert unspool.from_records([]).collect() == []


def test_what_can_be_read_once_does_not_pass_for_empty_the_second_time():
    reader = pa.table({"a": [1, 2]}).to_reader()
    for frame in unspool.from_records(iter(RECORDS)), unspool.from_arrow(reader):
        assert frame.collect() == RECORDS
        with pytest.raises(unspool.Error, match="only once"):
            frame.collect()


def test_a_pipe_gives_its_records_as_they_come():
    reading, writing = os.pipe()
    with open(reading, "rb") as source, open(writing, "wb", buffering=0) as sink:
        records = iter(unspool.read_json(source))
        for record, line in zip(RECORDS, TEXT.splitlines(keepends=True), strict=True):
            sink.write(line)
            assert next(records) == record


def test_a_generator_runs_on_the_callers_thread_and_its_exception_comes_after_its_records():
    def generate():
        yield {"thread": threading.get_ident()}
        raise KeyError("mine")

    records = iter(unspool.from_records(generate()))
    assert next(records) == {"thread": threading.get_ident()}
    with pytest.raises(KeyError, match="mine"):
        next(records)


@pytest.mark.parametrize("make", [pa.Table.from_pylist, pl.DataFrame, pd.DataFrame])
def test_a_data_frame_is_a_source(make):
    rows = [{"id": 2**62 + n, "tags": ["x", str(n)], "at": {"k": n / 2}} for n in range(30_000)]
    assert unspool.from_arrow(make(rows)).collect() == unspool.from_records(make(rows)).collect() == rows


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: unspool.from_records({"a": 1}), TypeError, "put one record in a list"),
        (lambda: unspool.from_records("a.json"), TypeError, "read_json"),
        (lambda: unspool.read_json(RECORDS), TypeError, "from_records"),
        (lambda: unspool.read_json('{"a": 1}'), ValueError, "as bytes"),
        (lambda: unspool.from_arrow(RECORDS), TypeError, "from_records"),
        (lambda: unspool.read_json(TEXT, keep="a"), unspool.PipelineError, "`keep` needs `items`"),
    ],
)
def test_a_source_of_the_wrong_kind_is_refused_at_once(call, error, words):
    with pytest.raises(error, match=words):
        call()


@pytest.mark.parametrize(
    ("data", "records"),
    [
        (pd.Series([{"n": 5}, None]), [{"n": 5}, None]),
        (pl.Series(["x", None]), ["x", None]),
        (pa.chunked_array([[{"n": 5}, None]]), [{"n": 5}, None]),
        (pd.DataFrame({"id": [7, 8, 9], "v": [1, 2, 3]}).set_index("id")[:1], [{"id": 7, "v": 1}]),
        (pd.DataFrame({"v": [1, 2, 3]}).iloc[[0, 2, 1]], [{"v": 1}, {"v": 3}, {"v": 2}]),
        (
            pd.DataFrame({"v": [{"a": 1}, {"b": 2**70}, uuid.UUID(int=0)]}),
            [{"v": {"a": 1}}, {"v": {"b": 2**70}}, {"v": str(uuid.UUID(int=0))}],
        ),
        (pd.DataFrame({"v": pd.period_range("2030-01", periods=1, freq="M")}), [{"v": "2030-01"}]),
        (pl.DataFrame({"a": [None], "b": [[]]}), [{"a": None, "b": []}]),
        (unspool.from_records([1, {"a": 1}, {"a": "x"}]), [1, {"a": 1}, {"a": "x"}]),
    ],
    ids=lambda value: type(value).__name__,
)
def test_no_value_is_invented_or_lost_on_the_way_in(data, records):
    frame = unspool.from_records(data)
    assert frame.collect() == pickle.loads(pickle.dumps(frame)).collect() == records


@pytest.mark.parametrize(
    ("table", "words"),
    [
        (pa.table([[1], [2]], names=["a", "a"]), "two columns are called `a`"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), "two columns are called `a`"),
        (pa.table({"t": pa.array([2**60], pa.timestamp("s"))}), "a time that is out of range"),
        (pa.table({"t": pa.array([2**62], pa.duration("s"))}), "a time that is out of range"),
        (pa.table(pd.DataFrame({"v": pd.period_range("2030-01", periods=1, freq="M")})), "a pandas period"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_table_that_has_no_true_reading_is_refused(table, words):
    with pytest.raises((ValueError, unspool.UnsupportedValueError), match=words):
        unspool.from_arrow(table).collect()


def test_text_is_not_decoded_twice():
    assert unspool.read_json(io.StringIO('"é"'), encoding="latin1").collect() == ["é"]
