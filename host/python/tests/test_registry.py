import asyncio
import hashlib
import multiprocessing
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

import unspool


@pytest.fixture
def pulls(repository, monkeypatch):
    """Writes pipeline.yaml, which pins a plugin in a registry, and gives the paths that the registry is asked for."""
    plugin, paths = (repository / "host/engine/builtins/unroll.wasm").read_bytes(), []

    class Registry(BaseHTTPRequestHandler):
        def do_GET(self):
            paths.append(self.path)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(plugin)

    monkeypatch.setenv("UNSPOOL_CACHE_DIR", str(Path("cache").resolve()))
    with HTTPServer(("127.0.0.1", 0), Registry) as server:
        pin = f"{{oci: 127.0.0.1:{server.server_port}/mine:1, sha256: '{hashlib.sha256(plugin).hexdigest()}'}}"
        Path("pipeline.yaml").write_text(f"plugins: {{mine: {pin}}}\nsteps: [{{type: mine, field: v}}]")
        threading.Thread(target=server.serve_forever).start()
        yield paths
        server.shutdown()


def unroll(pipeline):
    return unspool.from_records([{"v": [1, 2]}]).apply(pipeline).collect()


def test_a_pinned_plugin_is_pulled_inside_an_event_loop_and_stays_pinned_when_saved(pulls):
    async def load():
        return unspool.Pipeline.load("pipeline.yaml")

    Path("saved").mkdir()
    asyncio.run(load()).save_manifest("saved/pipeline.yaml")
    assert '"oci"' in Path("saved/pipeline.yaml").read_text()
    assert unroll(unspool.Pipeline.load("saved/pipeline.yaml")) == [{"v": 1}, {"v": 2}]
    assert len(pulls) == 1


def test_a_forked_process_pulls_after_its_parent_has(pulls):
    pipeline = unspool.Pipeline.load("pipeline.yaml")
    shutil.rmtree("cache/plugins")
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(unroll, [pipeline]).get(120) == [{"v": 1}, {"v": 2}]
    assert len(pulls) == 2
