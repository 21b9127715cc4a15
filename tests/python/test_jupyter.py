"""The kernel that install-kernel writes, driven as Jupyter drives it."""

import json
import re
import subprocess
import sys

import pytest
from jupyter_client.manager import KernelManager

from support.command import assert_exits, clean_environment
from support.guarded import BUILD, ROOT, load_trace, run
from support.package import PACKAGE_ENVIRONMENT

SET_UP = """\
import ctypes
from support.cuda import driver, alloc, kernel, params, start
start()
def gather(password="hunter2"):
    driver.cuLaunchKernel(bad, 1, 1, 1, 1, 1, 1, 0, None, params("iI", 700, 20000), None)
bad, buffer = ctypes.c_void_p(kernel("fake_fault")), ctypes.c_void_p(alloc(64))
"""


@pytest.fixture
def notebook(tmp_path, monkeypatch):
    """Gives a function that runs a cell, and returns its stderr and its traceback."""
    install = [sys.executable, "-m", "cudaguard", "install-kernel", "--mode", "record"]
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path / "data"))
    assert_exits(run(install, tmp_path, guarded=False, env=PACKAGE_ENVIRONMENT), 0)

    environment = clean_environment() | PACKAGE_ENVIRONMENT | {"IPYTHONDIR": str(tmp_path)}
    # With this, the kernel would not send the descriptor of its stderr to the notebook.
    del environment["PYTEST_CURRENT_TEST"]
    connection = str(tmp_path / "connection")
    manager = KernelManager(kernel_name="cudaguard", transport="ipc", connection_file=connection)
    manager.start_kernel(cwd=tmp_path, env=environment)
    client = manager.blocking_client()
    client.start_channels()

    def run_cell(code, interrupt=False):
        outputs = {"stream": "", "error": ""}

        def collect(message):
            content = message["content"]
            if message["msg_type"] == "stream" and interrupt:
                manager.interrupt_kernel()
            if message["msg_type"] in outputs:
                text = content.get("text") or "\n".join(content["traceback"])
                outputs[message["msg_type"]] += re.sub(r"\x1b\[[\d;]*m", "", text)

        client.execute_interactive(code, output_hook=collect, timeout=60, stop_on_error=False)
        return outputs["stream"], outputs["error"]

    try:
        client.wait_for_ready(60)
        yield run_cell
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


def test_verdicts_appear_in_the_cell_with_its_number_and_line(notebook, tmp_path):
    assert notebook(SET_UP) == ("", "")

    _, error = notebook("import time; print(flush=True); time.sleep(60)", interrupt=True)
    assert "KeyboardInterrupt" in error

    # The pause lets the kernel pass on what was written to the descriptor.
    printed, _ = notebook("driver.cuMemsetD8_v2(buffer, 0, 65)\ntime.sleep(0.3)")
    assert "[mem-overrun]" in printed
    assert "Cell In[3]:1 in <module>:  driver.cuMemsetD8_v2(buffer, 0, 65)" in printed

    _, error = notebook("gather()\nraise RuntimeError(f'CUDA error {driver.cuCtxSynchronize()}')")
    assert "RuntimeError: CUDA error 700\ncudaguard: illegal memory access" in error
    assert "Cell In[1]:5 in gather:  driver.cuLaunchKernel(bad, 1," in error

    [path] = tmp_path.glob("cudaguard-*.json")
    trace = load_trace(path)
    assert [f["cell"] for f in trace["culprit"]["calls"][0]["python_stack"][:2]] == [1, 4]
    assert "def gather" not in json.dumps(trace)


def test_a_kernel_does_not_outlive_its_server(tmp_path):
    (tmp_path / "ipykernel_launcher.py").write_text(
        "import time; print(flush=True); time.sleep(60)"
    )
    kernel = [BUILD / "cudaguard", "run", sys.executable, ROOT / "shim/python/cudaguard/_kernel.py"]
    command = ["sh", "-c", 'JPY_PARENT_PID=$$ "$@" & wait', "server", *kernel]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) as server:
        assert server.stdout.readline() == b"\n"
        server.kill()
        # The pipe closes once the kernel has gone.
        assert server.communicate(timeout=30)[0] == b""
