"""Backward to forward, over a stand-in for libtorch that is loaded RTLD_LOCAL."""

import json
import shutil
import textwrap
from pathlib import Path

import pytest

from support.guarded import ROOT, marked_line
from support.native import compile_c
from support.programs import FAKES, run_python
from support.show import as_rank, rows, save, show
from support.traces import labelled_rows, program_line, succeeded, verdict_rows

HERE = Path(__file__).resolve().parent
BUILDS = {
    "shared": ["-DFIRST_SEQUENCE=0"],
    "intrusive": ["-DFIRST_SEQUENCE=0", "-DINTRUSIVE"],
    "other_copy": ["-DFIRST_SEQUENCE=5000"],
    "symbolic": ["-DFIRST_SEQUENCE=0", "-Wl,-Bsymbolic"],
}
TWO_MATMULS = """
    nodes = [
        engine.matmul(),  # FIRST
        engine.matmul(),  # SECOND
    ]
    backward(nodes[int(sys.argv[1])])  # BACKWARD
"""


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    if not shutil.which("g++"):
        pytest.skip("needs g++")
    folder = tmp_path_factory.mktemp("stand_in")
    compile_c(folder / "libwork.so", "-shared", HERE / "work.c", FAKES / "libcuda.so.1")

    def build(name):
        if not (folder / name).exists():
            flags = ("-shared", "-std=c++17", *BUILDS[name])
            compile_c(folder / name, *flags, HERE / "stand_in.cpp", compiler="g++")
        return folder / name

    return build


@pytest.fixture
def program(built, tmp_path):
    def run(source, *args, version="2.11.0+cu130", build="shared", **options):
        package = tmp_path / "site-packages/torch"
        (package / "lib").mkdir(parents=True, exist_ok=True)
        shutil.copy(HERE / "stand_in.py", package / "__init__.py")
        shutil.copy(built(build), package / "lib/libtorch_cpu.so")
        shutil.copy(built(build).with_name("libwork.so"), package / "lib")
        if version:
            (package / "version.py").write_text(f"import os\n__version__ = '{version}'\n")
        prelude = f"sys.path.append('{package.parent}'); from torch import *\n"
        return run_python(tmp_path, prelude + textwrap.dedent(source), *args, **options)

    return run


@pytest.fixture
def place(tmp_path):
    return lambda marker: f"program.py:{marked_line(tmp_path / 'program.py', marker)}"


def line_of(holder):
    return f"program.py:{program_line(holder)}"


@pytest.mark.parametrize(
    ("index", "marker", "build", "mode"),
    [
        (0, "FIRST", "shared", "block"),
        (1, "SECOND", "shared", "record"),
        (0, "FIRST", "intrusive", "record"),
        (1, "SECOND", "intrusive", "block"),
    ],
)
def test_two_forward_lines_are_told_apart(program, place, index, marker, build, mode):
    run = program(TWO_MATMULS + "    cu('cuCtxSynchronize')", index, build=build, mode=mode)
    call = run.culprit
    assert "python_stack" not in call and call["backward"]["node"] == "MmBackward0"
    assert call["origin"]["kind"] == "forward" and line_of(call["origin"]) == place(marker)
    assert line_of(call["backward"]) == place("BACKWARD")
    assert labelled_rows(run)[:2] == [
        f"  backward of {place(marker)} in <module>:  engine.matmul(),  # {marker}",
        f"  launched at {place('BACKWARD')} in <module>, by MmBackward0:  "
        "backward(nodes[int(sys.argv[1])])  # BACKWARD",
    ]


def test_a_python_function_has_three_lines(program, place):
    run = program("""
        def gradient():
            fault_here()  # OWN
        node = engine.python_function()  # FORWARD
        backward(node, calling(gradient))  # BACKWARD
    """)
    assert verdict_rows(run, "backward of")[0].startswith(place("FORWARD"))
    assert verdict_rows(run, "launched at")[0].startswith(
        f"{place('OWN')} in gradient, by a Python Function:"
    )
    assert verdict_rows(run, "called from")[0].startswith(place("BACKWARD"))


def test_a_pass_on_the_callers_thread_gives_its_line_once(program, place):
    run = program("backward(engine.matmul(), own_thread=False)  # BOTH")
    assert verdict_rows(run, "launched at")[0].startswith(place("BOTH"))
    assert verdict_rows(run, "backward of") and not verdict_rows(run, "called from")


def test_a_leaf_has_no_forward_line(program):
    run = program("engine.matmul(); backward(engine.leaf())")
    assert "origin" not in run.culprit and not verdict_rows(run, "backward of")
    assert ", by AccumulateGrad:" in verdict_rows(run, "launched at")[0]


@pytest.mark.parametrize(("index", "marker"), [(0, "FIRST"), (1, "SECOND")])
def test_threads_number_their_nodes_alike(program, place, index, marker):
    source = """
        import threading
        nodes = []
        for make_node in (
            lambda: nodes.append(engine.matmul()),  # FIRST
            lambda: nodes.append(engine.matmul()),  # SECOND
        ):
            thread = threading.Thread(target=make_node)
            thread.start(), thread.join()
        assert [engine.sequence_of(node) for node in nodes] == [0, 0]
        backward(nodes[int(sys.argv[1])])
    """
    assert line_of(program(source, index).culprit["origin"]) == place(marker)


@pytest.mark.parametrize("own_thread", [True, False])
def test_double_backward_leads_to_the_first_forward(program, place, own_thread):
    run = program(f"""
        node, second = engine.matmul(), c_void_p()  # FORWARD
        backward(node, (engine.differentiate, byref(second)), {own_thread})
        backward(second)
    """)
    assert line_of(run.culprit["origin"]) == place("FORWARD")


def test_a_nested_pass_has_its_own_forward_and_the_outer_caller(program, place):
    run = program("""
        def recompute():
            inner = engine.matmul()  # INNER
            backward(inner, launching("fake_nop"), own_thread=False)
            fault_here()
        outer = engine.python_function()  # OUTER
        backward(outer, calling(recompute))  # BACKWARD
    """)
    trace = run.trace
    inner = next(call for call in trace["recent_calls"] if "kernel" in call)
    for holder, marker in [(inner["origin"], "INNER"), (inner["backward"], "BACKWARD")]:
        frames = [trace["frames"][index] for index in trace["stacks"][holder["python_stack_ref"]]]
        assert line_of({"python_stack": frames}) == place(marker)
    assert line_of(run.culprit["origin"]) == place("OUTER")


def test_an_exception_passes_and_ends_the_step(program):
    run = program("""
        print(backward(engine.matmul(), calling(lambda: True), own_thread=False))
        fault_here()
    """)
    assert run.stdout == "1\n"
    assert not {"backward", "origin"} & set(run.culprit)


def test_a_forgotten_node_gets_no_line_rather_than_a_newer_one(program):
    run = program("""
        old = engine.matmul()
        for _ in range(1 << 18):
            engine.matmul()
        backward(old)
    """)
    assert "origin" not in run.culprit and run.culprit["backward"]["node"] == "MmBackward0"


@pytest.mark.parametrize(
    ("version", "words"),
    [("2.3.1", "PyTorch 2.3,"), ("3.11.0", "PyTorch 3.11,"), (None, "cannot be told")],
)
def test_nodes_of_an_unknown_version_are_not_read(program, place, version, words):
    run = program(TWO_MATMULS, 0, version=version)
    assert "origin" not in run.culprit
    assert line_of(run.culprit["backward"]) == place("BACKWARD")
    assert any(words in limit for limit in run.trace["cudaguard"]["limits"])


def test_distributed_autograd_leaves_the_caller_out(program, place):
    run = program("    engine.use_distributed_engine()" + TWO_MATMULS, 1)
    assert line_of(run.culprit["origin"]) == place("SECOND")
    assert run.culprit["backward"] == {"node": "MmBackward0"}
    assert any("distributed" in limit for limit in run.trace["cudaguard"]["limits"])


def test_an_engine_that_binds_its_own_symbols_runs_unfollowed(program):
    run = succeeded(program(TWO_MATMULS, 0, build="symbolic"))
    assert "MmBackward0::apply, in the backward pass" in verdict_rows(run, "launched at")[0]
    assert any("out of cudaguard's sight" in limit for limit in run.trace["cudaguard"]["limits"])
    assert not {"backward", "origin"} & set(run.culprit)


@pytest.mark.parametrize("mode", ["block", "off"])
def test_each_copy_of_the_library_keeps_its_own_functions(program, built, mode):
    source = """
        other = load(sys.argv[1])
        print([library.sequence_of(library.matmul()) for library in (engine, other) * 2])
        print(backward(engine.matmul(), calling(lambda: True)))
        print(hasattr(CDLL(None), "_ZN2at15sequence_number17get_and_incrementEv"))
    """
    run = succeeded(program(source, built("other_copy"), mode=mode))
    assert run.stdout == "[0, 5000, 1, 5001]\n1\nFalse\n"
    run.assert_silent()


def test_a_process_without_cuda_only_passes_calls_on(built, tmp_path):
    source = """
        engine = CDLL(sys.argv[1])
        engine.matmul.restype = c_void_p
        work = CFUNCTYPE(c_int, c_void_p)(lambda _: 1)
        print(engine.run_backward(c_void_p(engine.matmul()), work, None, 1))
        print("libunwind" in open("/proc/self/maps").read())
    """
    run = succeeded(run_python(tmp_path, source, built("shared")))
    assert run.stdout == "1\nFalse\n"
    run.assert_silent()


def test_findings_of_two_forward_lines_stay_apart(program, place):
    run = program("""
        first = engine.matmul()  # FIRST
        second = engine.matmul()  # SECOND
        for node in (first, second, first):
            backward(node, copying_too_much())
    """)
    found = [(line_of(item["call"]["origin"]), item["count"]) for item in run.trace["findings"]]
    assert found == [(place("FIRST"), 2), (place("SECOND"), 1)]
    assert verdict_rows(run, "backward of")[0].startswith(place("FIRST"))
    assert not verdict_rows(run, "captured at")


def test_a_cublas_finding_has_its_forward_line(program, place):
    run = program("""
        from support.blas import blas
        def gradient():
            blas("Sgemm_v2", m=8, n=8, k=8, A=alloc(4), B=alloc(256), C=alloc(256), **strides)
        strides = dict(lda=8, ldb=8, ldc=8)
        node = engine.matmul()  # FORWARD
        backward(node, calling(gradient))
    """)
    (finding,) = run.trace["findings"]
    assert finding["call"]["api"] == "cublasSgemm_v2"
    assert line_of(finding["call"]["origin"]) == place("FORWARD")


def test_each_candidate_has_its_forward_line(program, place):
    source = """
        first = engine.matmul()  # FIRST
        second = engine.matmul()  # SECOND
        tasks = [launching(on=stream(), delay=50_000) for _ in range(2)]
        driver.fake_hold_gpu()
        backward(first, tasks[0]), backward(second, tasks[1])
        driver.fake_release_gpu()
        cu("cuCtxSynchronize")
    """
    run = program(source, mode="record")
    assert run.trace["culprit"]["certainty"] == "candidates"
    lines = sorted(row.split()[0] for row in verdict_rows(run, "backward of"))
    assert lines == [place("FIRST"), place("SECOND")]


def test_a_captured_backward_keeps_the_capture_as_its_origin(program, place):
    run = program("""
        queue, graph = stream(), c_void_p()
        node, task = engine.matmul(), launching(on=queue)  # FORWARD
        cu("cuStreamBeginCapture_v2", queue, 0)
        backward(node, task)  # BACKWARD
        cu("cuStreamEndCapture", queue, byref(graph))
        executable = c_void_p(make(driver, "cuGraphInstantiateWithFlags", graph, 0))
        driver.cuGraphLaunch(executable, c_void_p(queue))  # REPLAY
    """)
    capture = run.culprit["origin"]
    assert (capture["kind"], capture["origin"]["kind"]) == ("capture", "forward")
    assert [row[2:].split(" in ")[0] for row in labelled_rows(run)[:3]] == [
        f"backward of {place('FORWARD')}",
        f"captured at {place('BACKWARD')}",
        f"replayed at {place('REPLAY')}",
    ]


@pytest.mark.parametrize("form", [[], ["--markdown"], ["--html"]])
def test_show_gives_the_forward_stack(program, place, tmp_path, form):
    program(TWO_MATMULS, 1)
    report = show(*form, tmp_path).stdout.lower()
    assert "forward operation" in report and "backward pass started at" in report
    assert f"the backward of {place('SECOND')}" in report, "the history should give it too"
    assert "captured at" not in report and "replayed at" not in report


def test_show_hides_the_user_in_the_new_stacks(program, tmp_path):
    text = json.dumps(program(TWO_MATMULS, 0).trace).replace(str(tmp_path), "/home/carol/job")
    trace = json.loads(text)
    trace["process"]["directory"] = "/srv"
    report = show("--markdown", save(trace, tmp_path)).stdout
    assert rows(report, "backward of")[0].startswith("~/job/program.py") and "carol" not in report


def test_ranks_are_grouped_by_forward_line(program, place, tmp_path):
    traces = [program(TWO_MATMULS, index).trace for index in (0, 0, 1)]
    (tmp_path / "job").mkdir()
    for rank, trace in enumerate(traces):
        save(as_rank(trace, rank, rank), tmp_path / "job", f"cudaguard-node-{rank}.json")
    report = " ".join(show(tmp_path / "job").stdout.split())
    for marker in ("FIRST", "SECOND"):
        assert f"kernel fake_fault in the backward of {place(marker)}" in report


def test_the_engines_thread_has_the_labels_of_the_backward_call(program):
    source = f"""
        sys.path.append("{ROOT}/shim/python")
        import cudaguard
        with cudaguard.label(step="forward"):
            node = engine.matmul()
        with cudaguard.label(step="backward"):
            backward(node)
    """
    assert program(source).culprit["labels"] == {"step": "backward"}
