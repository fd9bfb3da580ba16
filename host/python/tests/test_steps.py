import collections
import importlib.util
import inspect
import logging
import shutil
import subprocess
import sys
import threading
import traceback
from pathlib import Path

import pytest

import unspool

ORDERS = [{"id": 1, "lines": [{"sku": "nut"}, {"sku": "bolt"}]}, {"id": 2, "lines": [{"sku": "washer"}]}]
NUMBERS = [{"n": n} for n in range(5)]
COMMAND = Path(sys.executable).with_name("unspool")


def test_the_methods_are_those_that_the_schemas_give(repository):
    spec = importlib.util.spec_from_file_location("generate", repository / "host/python/generate.py")
    generate = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(generate)
    for name, text in generate.modules(str(COMMAND)).items():
        assert Path(unspool.__file__).with_name(name).read_text() == text, "run host/python/generate.py"
    assert "Gets the item's position" in unspool.Frame.unroll.__doc__
    assert "keep_parent_fields" in inspect.signature(unspool.Frame.unroll).parameters


def test_a_type_checker_knows_each_option():
    Path("use.py").write_text(
        'import unspool\nunspool.from_records([]).unroll("a", on_empty="kep").decode("a", from_="hex").unroll()\n'
    )
    said = subprocess.run([sys.executable, "-m", "mypy", "--strict", "use.py"], capture_output=True, text=True).stdout
    assert 'Argument "on_empty"' in said and 'Missing positional argument "field"' in said and "Found 2 errors" in said


def test_built_ins_chain_with_their_options_aliases_and_settings():
    frame = (
        unspool.from_records(ORDERS)
        .unnest(name="each", unnest_key="lines")
        .flatten()
        .set(values={"hex": '"6869"', "big": 2**62 + 1}, filter="id == 2")
        .decode("hex", from_="hex", filter="id == 2")
        .fields(rename={"id": "order"})
    )
    assert frame.collect()[1:] == [
        {"order": 1, "lines.sku": "bolt"},
        {"order": 2, "lines.sku": "washer", "hex": "hi", "big": 2**62 + 1},
    ]
    assert [(step.id, step.records_out) for step in frame.report.steps[:2]] == [("input", 2), ("each", 3)]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda frame: frame.unroll(feild="a"), "unknown name `feild` in `unroll`; did you mean `field`?"),
        (lambda frame: frame.unroll("a", on_empty="kep"), "did you mean `keep`?"),
        (lambda frame: frame.unroll("a", keep_parent_fields=1), "`keep_parent_fields`: expected true or false"),
        (lambda frame: frame.if_("a", unspool.Pipeline().with_options(on_error="discard")), "to the whole chain"),
        (lambda frame: frame.unroll(), "`unroll` needs `field`"),
        (lambda frame: frame.drop("a >"), "expression"),
        (lambda frame: frame.step("unrol"), "did you mean `unroll`?"),
        (lambda frame: frame.step("absent.wasm"), "cannot read"),
        (lambda frame: frame.flatten(prefix={1}), "an option cannot be a value of type set, as `prefix` is"),
        (lambda frame: frame.map(dict, on_eror="discard"), "did you mean `on_error`?"),
        (lambda frame: frame.with_options(limits={"timeot": "1s"}), "did you mean `timeout`?"),
        (lambda frame: frame.if_("a", unspool.Pipeline().unroll("b")), "cannot sit inside an `if`"),
    ],
)
def test_a_bad_option_raises_at_the_call_that_gave_it(call, words):
    with pytest.raises(unspool.PipelineError) as caught:
        call(unspool.read_json("absent.json"))
    assert words in str(caught.value)


def test_a_plugin_runs_sandboxed_and_logs_to_logging(mischief, caplog):
    frame = unspool.from_records([{"copies": 2}, {"do": "log", "copies": 0}]).step(
        Path(mischief), limits={"timeout": "200ms"}
    )
    records = iter(frame)
    assert [next(records), next(records)] == [{"copies": 2}] * 2
    with caplog.at_level(logging.WARNING, "unspool"), pytest.raises(unspool.RecordError, match="time limit of 200ms"):
        next(records)
    assert any(message.startswith("mischief: noise\\nnoise") for message in caplog.messages)
    assert unspool.from_records([{}]).with_options(plugin_dirs=["."]).step("mischief", stateful=True).collect() == [
        {},
        1,
    ]


def test_functions_are_called_in_order_on_the_callers_thread():
    calls = []

    def note(record):
        calls.append((record["n"], threading.get_ident()))
        return record

    text = b"".join(b'{"n":%d,"v":[1,2]}\n' % n for n in range(50_000))
    frame = (
        unspool.read_json(text)
        .map(note)
        .filter(lambda r: r["n"] % 2)
        .flat_map(lambda r: ({"n": r["n"]} for _ in range(r["n"] % 3)))
    )
    assert frame.collect() == [{"n": n} for n in range(1, 50_000, 2) for _ in range(n % 3)]
    assert calls == [(n, threading.get_ident()) for n in range(50_000)]


def test_a_slow_function_is_not_called_ahead_of_what_is_asked_for():
    calls = []

    def slow(record):
        calls.append(threading.Event().wait(0.05))
        return record

    assert unspool.from_records(NUMBERS).map(slow).flatten().head(2) == NUMBERS[:2]
    assert len(calls) == 2


def test_filter_keeps_a_record_byte_for_byte():
    unspool.read_json(b'{"a":1.50}\n{"a":0}').filter(lambda record: record.pop("a")).write("out.jsonl")
    assert Path("out.jsonl").read_text() == '{"a":1.50}\n'


def test_branches_take_steps_and_functions():
    odd, even = unspool.Pipeline().map(lambda r: {"odd": r["n"]}), unspool.Pipeline().drop("n == 2")
    assert unspool.from_records(NUMBERS).if_("n % 2 == 1", odd, even).collect() == [
        {"n": 0},
        {"odd": 1},
        {"odd": 3},
        {"n": 4},
    ]


def test_a_functions_exception_keeps_its_traceback_and_no_later_call_is_made():
    calls = []

    def invert(record):
        calls.append(record["n"])
        return {"n": 1 / (record["n"] - 2)}

    with pytest.raises(ZeroDivisionError) as caught:
        unspool.from_records(NUMBERS).map(invert, id="inverse").collect()
    assert traceback.extract_tb(caught.value.__traceback__)[-1].name == "invert"
    assert caught.value.__notes__[0] == "In step `inverse`, on the record from records:3."
    assert calls == [0, 1, 2]


def test_a_function_that_raises_fails_only_its_record_under_another_policy():
    frame = unspool.from_records(NUMBERS[:3]).map(lambda r: {"n": 2 // r["n"]}, on_error="dead-letter")
    with pytest.warns(unspool.RecordWarning, match="map: 1 failed .`<lambda>` raised ZeroDivisionError"):
        assert frame.collect() == [{"n": 2}, {"n": 1}]
    assert [(letter.line, letter.record) for letter in frame.report.dead_letters] == [(1, {"n": 0})]


@pytest.mark.parametrize(
    ("method", "result", "error", "words"),
    [
        ("map", None, TypeError, "returned None"),
        ("flat_map", collections.namedtuple("P", "x")(1), TypeError, "needs an iterable of records"),
        ("flat_map", {"a": 1}, TypeError, "needs an iterable of records"),
        ("map", {"a": [{1}]}, unspool.RecordError, r"records:1: step `map`: .* `a\[0\]` is a value of type set"),
    ],
)
def test_a_result_that_is_no_record_is_an_error(method, result, error, words):
    with pytest.raises(error, match=words):
        getattr(unspool.from_records(NUMBERS), method)(lambda _: result).collect()


def test_a_manifest_is_applied_with_paths_from_its_own_folder(repository):
    Path("flow").mkdir()
    shutil.copy(repository / "host/engine/builtins/split-record.wasm", "flow/split.wasm")
    Path("flow/p.yaml").write_text("input: {items: all}\nplugins: {s: split.wasm}\nsteps: [{type: s, key: a}]\n")
    pipeline = unspool.Pipeline.load("flow/p.yaml")
    assert unspool.read_json(b'{"all":[{"a":[1,2]}]}').apply(pipeline).collect() == [{"a": 1}, {"a": 2}]
    assert pipeline([{"all": [{"a": [3]}]}]).set("b", value="a").collect() == [{"a": 3, "b": 3}]
    with pytest.raises(unspool.PipelineError, match="before any other step"):
        unspool.from_records([]).flatten().apply(pipeline)
    Path("flow/p.yaml").write_text("- type: flatten\n  dept: 1\n")
    with pytest.raises(unspool.PipelineError, match="^flow/p.yaml:2: unknown name `dept`") as caught:
        unspool.Pipeline.load("flow/p.yaml")
    assert caught.value.diagnostics[0]["code"] == "unknown-name"


def test_a_chain_is_written_as_a_manifest_that_the_command_runs_alike(mischief):
    Path("flow").mkdir()
    Path("in.json").write_text('{"all":[{"a":[1.50,2]}]}')
    frame = (
        unspool.read_json("in.json", items="all")
        .unroll("a")
        .if_("a > 1.5", unspool.Pipeline().step(mischief))
        .set("b", value='"7"')
    )
    frame.save_manifest("flow/p.yaml")
    frame.write("out.jsonl")
    assert "../mischief.wasm" in Path("flow/p.yaml").read_text() and "type: mischief.wasm" in frame.to_yaml()
    ran = subprocess.run([COMMAND, "run", "-m", "flow/p.yaml", "in.json"], capture_output=True, text=True, check=True)
    assert ran.stdout == Path("out.jsonl").read_text() == '{"a":1.50,"b":"7"}\n{"a":2,"b":"7"}\n'
    with pytest.raises(unspool.PipelineError, match="cannot hold the Python function `dict`"):
        frame.map(dict).to_yaml()


def test_a_saved_manifest_names_what_came_from_a_plugin_directory(mischief):
    unspool.Pipeline().with_options(plugin_dirs=["."]).step("mischief").save_manifest("p.yaml")
    assert unspool.Pipeline.load("p.yaml")([{"copies": 2}]).collect() == [{"copies": 2}] * 2


def test_the_exception_raised_is_that_of_the_step_that_stopped_the_run():
    frame = unspool.from_records(NUMBERS).map(lambda r: {0: r}[r["n"]]).map(lambda r: 1 / 0, on_error="pass").map(dict)
    with pytest.raises(KeyError):
        frame.collect()


def test_an_async_function_is_not_taken_for_true():
    async def is_wanted(record):
        return False

    with pytest.raises(TypeError, match="is async"):
        unspool.from_records(NUMBERS).filter(is_wanted).collect()


def test_taking_only_the_first_records_still_tells_of_failed_ones():
    frame = unspool.from_records({"n": n} for n in range(10**9)).map(
        lambda r: {"n": 2 // r["n"]}, on_error="dead-letter"
    )
    with pytest.warns(unspool.RecordWarning, match="map: 1 failed") as warned:
        assert frame.head(2) == [{"n": 2}, {"n": 1}]
    assert (warned[0].filename, frame.report.failed, len(frame.report.dead_letters)) == (__file__, 1, 1)
