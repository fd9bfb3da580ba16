import itertools
import json
import multiprocessing
import os
import pickle
import shutil
import signal
import subprocess
import sys
import textwrap
import threading
import time
from pathlib import Path

import pytest

import unspool

# Only a hang takes this long. No test asserts on speed.
PATIENCE = 120
COMMAND = Path(sys.executable).with_name("unspool")


def python(script, **options):
    return subprocess.Popen(
        [sys.executable, "-c", textwrap.dedent(script)], stdout=subprocess.PIPE, text=True, **options
    )


def eventually(is_so):
    deadline = time.monotonic() + PATIENCE
    while not is_so():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def thread_names(process="self"):
    """Those of threads that have just ended are left out."""
    tasks = Path(f"/proc/{process}").resolve() / "task"
    return subprocess.run(f"cat {tasks}/*/comm", shell=True, capture_output=True, text=True).stdout.split()


def test_python_runs_while_the_engine_works():
    os.mkfifo("pipe")
    results = []
    reader = threading.Thread(target=lambda: results.extend(unspool.read_json("pipe").unroll("a").collect()))
    reader.start()
    eventually(lambda: "unspool" in thread_names())
    Path("pipe").write_text('{"a":[1]}')
    reader.join()
    assert results == [{"a": 1}]


@pytest.mark.parametrize(
    "call",
    [
        'unspool.from_records([{"do": "spin"}]).step("mischief.wasm", limits={"timeout": "1day"}).write("out.csv")',
        "unspool.from_records(itertools.repeat({})).to_arrow()",
        'unspool.from_records([{}]).map(sleep_for_ever, on_error="discard").collect()',
        'unspool.read_json("pipe").collect()',
    ],
)
def test_ctrl_c_stops_a_run(mischief, call):
    os.mkfifo("pipe")
    Path("out.csv").write_text("old")
    child = python(f"""
        import itertools, signal, time, unspool
        def sleep_for_ever(_):
            # Python misses a signal that comes just before a sleep, until that sleep ends.
            while True:
                time.sleep(0.01)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            {call}
        except KeyboardInterrupt:
            print(unspool.from_records([7]).collect())
    """)
    eventually(lambda: "unspool" in thread_names(child.pid))
    child.send_signal(signal.SIGINT)
    assert child.communicate(timeout=PATIENCE)[0] == "[7]\n"
    assert Path("out.csv").read_text() == "old"


def test_dropping_an_iterator_frees_its_threads(mischief):
    endless = b'{"do":"emit"}\n' * 100_000
    for make in lambda: unspool.read_json(endless).step(mischief), lambda: unspool.from_records(itertools.repeat({})):
        for _ in range(8):
            records = iter(make())
            next(records)
            assert "unspool" in thread_names()
            del records
            eventually(lambda: "unspool" not in thread_names())
    assert thread_names().count("worker") <= 4 * os.cpu_count()


def test_iteration_takes_constant_memory():
    child = python("""
        import resource, unspool
        def peak(count):
            frame = unspool.from_records([{"pad": "x" * 2000, "a": list(range(100))}] * count).split_record("a")
            assert sum(1 for _ in frame) == 100 * count
            return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
        small = peak(100)
        print(peak(3000) - small)
    """)
    # The larger run makes 600 MB.
    assert int(child.communicate(timeout=PATIENCE)[0]) < 30


def double(record):
    return {"a": record["a"] * 2}


def run(pipeline, records):
    return pipeline(records).collect()


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_pipeline_and_its_errors_go_between_processes(repository, method):
    shutil.copy(repository / "host/engine/builtins/unroll.wasm", "own.wasm")
    pipeline = unspool.Pipeline().step("own.wasm", field="a").map(double)
    assert run(pipeline, [{"a": [0]}]) == [{"a": 0}]
    with multiprocessing.get_context(method).Pool(2) as pool:
        results = pool.starmap_async(run, [(pipeline, [{"a": [n, 1]}]) for n in range(4)]).get(PATIENCE)
        assert results == [[{"a": 2 * n}, {"a": 2}] for n in range(4)]
        with pytest.raises(unspool.RecordError) as caught:
            pool.apply_async(run, (pipeline, [{"a": 7}])).get(PATIENCE)
        assert caught.value.record == {"a": 7}
    assert pickle.loads(pickle.dumps(unspool.read_json(b'{"a":[1]}').apply(pipeline))).collect() == [{"a": 2}]


def test_a_fork_compiles_runs_on_threads_and_keeps_time_limits(mischief):
    script = """
        import os, unspool
        frame = unspool.read_json(b'{"a":[1,2]}\\n' * 50_000).unroll("a")
        spinning = unspool.from_records([{"do": "spin"}]).step("mischief.wasm", limits={"timeout": "100ms"})
        frame.write("parent.jsonl")
        if os.fork() == 0:
            print(frame.flatten().write("child.jsonl").written, frame.write("child.jsonl").written)
            try:
                spinning.collect()
            except unspool.RecordError as error:
                print("time limit" in error.reason)
        else:
            print(os.wait()[1])
    """
    Path("cache").mkdir(0o700)
    child = python(script, env=os.environ | {"UNSPOOL_CACHE_DIR": "cache"})
    assert child.communicate(timeout=PATIENCE)[0] == "100000 100000\nTrue\n0\n"


def test_the_command_comes_with_the_package():
    def unspool_command(*arguments):
        return subprocess.run([COMMAND, *arguments], input='{"a":[1.10]}', capture_output=True, text=True)

    assert unspool_command("--version").stdout == f"unspool {unspool.__version__}\n"
    assert unspool_command("run", "-e", "unroll field=a").stdout == '{"a":1.10}\n'
    assert unspool_command("run", "-e", "unrol").returncode == 2
    assert "\n  unspool run --keep-arrays " in unspool_command("inspect", "--keep-arrays").stdout
    with subprocess.Popen(
        [COMMAND, "edit", "--no-open"],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as editor:
        assert b"http://127.0.0.1" in editor.stderr.readline()
        editor.send_signal(signal.SIGINT)
        assert editor.wait(PATIENCE) == -signal.SIGINT


def test_an_option_names_the_same_file_wherever_its_pipeline_goes(repository):
    schema = json.dumps(json.dumps(json.dumps({"properties": {"table": {"type": "string", "x-file": True}}})))
    Path("a").mkdir()
    subprocess.run(
        ["cc", "-shared", "-fPIC", f"-DSCHEMA={schema}", repository / "tests/released/abi-1.c", "-o", "a/p.so"],
        check=True,
    )
    Path("a/t.csv").touch()
    Path("a/p.yaml").write_text("{type: p.so, table: t.csv, comment: t.csv}")
    pipeline = unspool.Pipeline.load("a/p.yaml", allow_native=True).step("a/p.so", table=Path("a/t.csv"))
    assert pipeline.to_yaml().count("table: a/t.csv") == 2 and "comment: t.csv" in pipeline.to_yaml()
    os.chdir("a")
    assert unspool.from_records([1]).apply(pickle.loads(pickle.dumps(pipeline))).collect() == [1, "end", "end"]
    assert pipeline.to_yaml().count("table: t.csv") == 2
