import gzip
import json
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import unspool

MIXED = b'{"a":[1]}\n{"a":7.50}\nnot json\n{"a":[]}\n{"a":[2]}\n'


def test_a_table_has_the_columns_and_types_of_parquet_whatever_comes_last():
    lines = [f'{{"id":{2**53 + n},"v":{n},"s":{{"l":[{n},null]}},"e":{{}}}}' for n in range(200_000)]
    lines.append('{"v":0.5,"late":true,"huge":18446744073709551617,"s":{"t":"é","t":"x"}}')
    frame = unspool.read_json("\n".join(lines).encode())
    with pytest.warns(unspool.RecordWarning, match="`e` is JSON text"):
        table, report = frame.to_arrow(), frame.report
        assert frame.write("out.parquet").notes == report.notes
        assert frame.to_polars().equals(pl.DataFrame(table))
    table.validate(full=True)
    assert table.equals(pq.read_table("out.parquet"))
    assert table.slice(199_999).to_pylist() == [
        {
            "id": 2**53 + 199_999,
            "v": 199_999.0,
            "s": {"l": [199_999, None], "t": None},
            "e": "{}",
            "late": None,
            "huge": None,
        },
        {"id": None, "v": 0.5, "s": {"l": None, "t": "x"}, "e": None, "late": True, "huge": Decimal(2**64 + 1)},
    ]


def test_each_library_gets_exact_integers_beside_a_null():
    frame = unspool.from_records([{"n": 2**53 + 1, "at": {"k": "x"}}, {"n": None}])
    assert frame.to_polars()["n"].to_list() == pl.DataFrame(frame)["n"].to_list() == [2**53 + 1, None]
    assert frame.to_pandas()["n"].tolist() == [2**53 + 1, pd.NA]
    assert pa.table(frame).equals(frame.to_arrow())
    assert frame.to_arrow(columns=["at.k", "n"]).to_pylist()[0] == {"at.k": "x", "n": 2**53 + 1}
    assert unspool.from_records([]).to_polars().height == unspool.from_records([]).to_arrow().num_rows == 0


def test_nothing_else_is_needed():
    script = "import sys, unspool; unspool.from_records([{}]).flatten().collect(); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not {"numpy", "pandas", "polars", "pyarrow"} & set(modules)


def test_write_takes_every_format_and_option():
    frame = unspool.from_records([{"a": {"b": "=1"}, "c": 2}])
    assert frame.write("out.csv.gz", columns=["c", "a.b"], exact_cells=True).written == 1
    assert gzip.decompress(Path("out.csv.gz").read_bytes()) == b"c,a.b\n2,=1\n"
    frame.write(Path("out.txt"), format="array")
    assert json.loads(Path("out.txt").read_text()) == frame.collect()
    with pytest.warns(unspool.RecordWarning, match="formula"):
        frame.write("out.tsv")
    assert Path("out.tsv").read_text() == "a.b\tc\n'=1\t2\n"
    with pytest.raises(ValueError, match="xlsx"):
        frame.write("out.xlsx")
    with pytest.raises(FileNotFoundError, match="absent/out.csv"):
        frame.write("absent/out.csv")


def test_a_file_is_left_as_it_was_if_the_run_fails_or_would_lose_its_input_to_a_slip():
    Path("in.jsonl").write_bytes(MIXED)
    frame = unspool.read_json("in.jsonl")
    with pytest.raises(unspool.RecordError):
        frame.write("in.jsonl")
    with pytest.raises(unspool.RunError, match="left as it was"):
        frame.with_options(on_error="discard").fields(keep="other").write("in.jsonl")
    with pytest.raises(ValueError, match="also an input"):
        frame.with_options(dead_letter="in.jsonl").collect()
    with pytest.raises(ValueError, match="in an input folder"):
        unspool.read_json(".").write("in.jsonl")
    assert [path.read_bytes() for path in Path().iterdir()] == [MIXED]


def test_a_failed_record_raises_with_its_step_reason_line_and_record():
    records = iter(unspool.read_json(MIXED).unroll("a"))
    assert next(records) == {"a": 1}
    with pytest.raises(unspool.RecordError, match="^bytes:2: step `unroll`") as caught:
        next(records)
    error = caught.value
    assert (error.step, error.line, error.record, error.report.written) == ("unroll", 2, {"a": 7.5}, 1)
    assert "not an array" in error.reason
    with pytest.raises(unspool.RecordError) as caught:
        unspool.read_json(MIXED).collect()
    assert (caught.value.step, caught.value.line, caught.value.text) == ("input", 3, b"not json\n")


@pytest.mark.parametrize("options", [{"on_error": "dead-letter"}, {"dead_letter": "failed.jsonl"}])
def test_dead_letters_can_be_read_afterwards_and_a_warning_has_the_closing_line(options):
    frame = unspool.read_json(MIXED).unroll("a").with_options(**options)
    with pytest.warns(unspool.RecordWarning, match="^5 records in, 2 out; input: 1 failed") as warned:
        assert frame.collect() == [{"a": 1}, {"a": 2}]
    report = frame.report
    assert (warned[0].filename, warned[0].message.report) == (__file__, report)
    assert (report.read, report.written, report.failed, sum(report.steps[1].skipped.values())) == (5, 2, 2, 1)
    letters = [(letter.step, letter.line, letter.record, letter.text) for letter in report.dead_letters]
    assert letters == [("unroll", 2, {"a": 7.5}, None), ("input", 3, None, b"not json")]
    assert [path.read_text().count("\n") for path in Path().iterdir()] == [2] * ("dead_letter" in options)


def test_a_path_that_never_matched_warns_or_raises_and_a_plain_drop_does_neither():
    frame = unspool.from_records([{"name": [1]}, {"name": [2]}])
    with pytest.warns(unspool.RecordWarning, match="no record had `nmae` .the nearest is `name`"):
        frame.fields(remove="nmae").collect()
    with pytest.raises(unspool.RunError, match="nothing was written"):
        frame.unroll("nmae").collect()
    dropped = frame.drop("name[0] == 1")
    assert len(dropped.collect()) == 1 and "1 made no output" in str(dropped.report)


def test_inspect_gives_code_that_makes_a_table():
    frame = unspool.from_records([{"id": n, "lines": [{"sku": "x" * 30}] * n} for n in (1, 2)])
    found = frame.inspect()
    assert "  sku" in repr(found) and (found.records, found.fields[2]["lengths"]) == (2, [1, 2])
    assert list(eval("frame" + found.suggestions[0].code).columns) == ["id", "sku"]
    frame = unspool.from_records([{"day": 1, "rows": [{"a": 1}, {"a": 2}]}])
    assert eval("frame" + frame.inspect().suggestions[0].code).shape == (2, 2)
    assert frame.map(lambda record: {"n": 1}).inspect(read=1).is_partial


def test_a_notebook_shows_text_as_text_and_uses_nothing_up():
    markup = "<script>alert(1)</script>"
    frame = unspool.from_records([{markup: markup, "n": 2**53 + 1}] * 20).flatten(comment=markup)
    for html in frame._repr_html_(), frame.inspect()._repr_html_():
        assert "<script" not in html and "&lt;script" in html and "9007199254740993" in html
    for frame in (
        unspool.from_records(iter([{}])),
        unspool.from_records([{}]).map(lambda _: pytest.fail("it was called")),
    ):
        assert ".head()" in frame._repr_html_()
    assert "call: <lambda>" in repr(frame).replace('"', "")
    assert "cannot read" in unspool.read_json("absent.json")._repr_html_()
