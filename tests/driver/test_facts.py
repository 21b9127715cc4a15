"""What the kernel driver and the driver's own output add to a trace's error."""

import textwrap

import pytest
from modes.blame import MODES

from support.programs import run_python
from support.traces import succeeded, verdict_rows

PRELUDE = """
import glob, struct, time
start()

def store(address):
    launch(kernel("fake_store"), "Pif", address, 0, 1.0)

def gather(table, index):
    indices = pinned(8)
    memmove(indices, struct.pack("q", index), 8)
    launch(kernel("fake_gather"), "PPPqq", table, table, indices, 1, 0)

def fail(file, function, text, threads=1, code=710):
    global words
    words = [create_string_buffer(each) for each in (file, function, text)]
    launch(kernel("fake_assert"), "PPPIii", *map(addressof, words), 41, threads, code)

def finish():
    cu("cuCtxSynchronize")
"""


def run(folder, source, **options):
    return succeeded(run_python(folder, PRELUDE + textwrap.dedent(source), **options))


def errors(trace):
    return [trace["error"], *(event["error"] for event in trace.get("later_faults", []))]


@pytest.mark.parametrize("mode", MODES)
def test_a_bad_access_gives_its_page_and_kind(tmp_path, mode):
    error = run(tmp_path, "store(0x7123458); finish()", mode=mode).trace["error"]
    assert error["access"] == {"page": "0x7123000", "kind": "write"}
    assert not {"internals", "exception", "assertion"} & set(error)

    source = "table = alloc(64); gather(table, 1 << 30); print(table); finish()"
    result = run(tmp_path, source, mode=mode)
    page = (int(result.stdout) + (4 << 30)) // 4096 * 4096
    assert result.trace["error"]["access"] == {"page": hex(page), "kind": "read"}


def test_a_misaligned_access_is_an_exception(tmp_path):
    result = run(tmp_path, "at = alloc(64) + 2; print(hex(at)); store(at); finish()")
    assert result.trace["error"]["exception"] == {
        "kind": "misaligned",
        "address": result.stdout.strip(),
    }
    assert "access" not in result.trace["error"]


def test_an_exception_that_does_not_fit_the_error_is_not_believed(tmp_path):
    source = 'launch(kernel("fake_exception"), "iIIP", 700, 0xF, 0, 0); finish()'
    error = run(tmp_path, source).trace["error"]
    assert "exception" not in error and "no address" in error["internals"]["problem"]


def test_each_fault_has_its_own_page_and_its_own_assertion(tmp_path):
    source = """
        for step in [lambda: store(0x5000), lambda: fail(b"a.cu", b"f", b"first", 9), fault,
                     lambda: fail(b"a.cu", b"f", b"second"), lambda: store(0x9000)]:
            step()
            finish()
            cu("cuDevicePrimaryCtxReset_v2", 0)
            start()
    """
    found = errors(run(tmp_path, source).trace)
    assert [each.get("access", {}).get("page") for each in found] == [
        "0x5000",
        None,
        None,
        None,
        "0x9000",
    ]
    assert [each.get("assertion", {}).get("text") for each in found] == [
        None,
        "first",
        None,
        "second",
        None,
    ]


def test_a_page_is_not_guessed_when_two_gpus_have_faulted(tmp_path):
    source = """
        driver.fake_hold_gpu()
        store(0x5000)
        start(1)
        store(0x9000)
        driver.fake_release_gpu()
        time.sleep(0.05)
        finish()
    """
    error = run(tmp_path, source, mode="record", env={"FAKE_CUDA_DEVICES": 2}).trace["error"]
    # The monitor may look between the two faults.
    own = {"page": ["0x5000", "0x9000"][error["device"]], "kind": "write"}
    assert error.get("access") == own or "Several" in error["internals"]["problem"]


def test_a_healthy_gpu_beside_the_faulty_one_does_not_matter(tmp_path):
    source = "start(1); store(0x9000); start(0); start(1); finish()"
    error = run(tmp_path, source, env={"FAKE_CUDA_DEVICES": 2}).trace["error"]
    assert (error["device"], error["access"]["page"]) == (1, "0x9000")


@pytest.mark.parametrize(
    ("env", "problem"),
    [
        ({"CUDAGUARD_INTERNALS": 0}, "CUDAGUARD_INTERNALS=0"),
        ({"FAKE_CUDA_BRANCH": 525}, "driver 525"),
        ({"FAKE_CUDA_BRANCH": 0}, "its version"),
        ({"FAKE_CUDA_REPLIES": "refused"}, "refused"),
        ({"FAKE_CUDA_REPLIES": "forbidden"}, "refused"),
        ({"FAKE_CUDA_REPLIES": "short"}, "no sense"),
        ({"FAKE_CUDA_REPLIES": "nonsense"}, "no sense"),
        ({"FAKE_CUDA_REPLIES": "shifted"}, "not laid out"),
    ],
)
def test_what_cannot_be_learnt_says_why_and_the_launch_is_still_blamed(tmp_path, env, problem):
    result = run(tmp_path, "alloc(64); store(0x5000); finish()", env=env)
    assert result.culprit["kernel"]["name"] == "fake_store"
    assert "access" not in result.trace["error"]
    assert problem in result.trace["error"]["internals"]["problem"]


@pytest.mark.parametrize("replies", ["", "no-reads"])
def test_memory_that_the_driver_will_not_read_gets_one_row(tmp_path, replies):
    source = """
        table, indices = alloc(64), alloc(8)
        cu("cuMemcpyHtoD_v2", indices, struct.pack("q", 1 << 30), 8)
        launch(kernel("fake_gather"), "PPPqq", table, table, indices, 1, 0)
    """
    result = run(tmp_path, source, env={"FAKE_CUDA_REPLIES": replies})
    assert result.trace["error"]["access"]["kind"] == "read"
    assert ["refused" in row for row in verdict_rows(result, "not known")] == [True] * bool(replies)


def test_a_descriptor_that_now_means_another_file_is_not_used(tmp_path):
    source = """
        paths = {fd: os.path.realpath(f"/proc/self/fd/{fd}") for fd in range(3, 30)}
        (control,) = [fd for fd, path in paths.items() if path == "/dev/zero"]
        os.dup2(os.open("other", os.O_CREAT | os.O_RDWR), control)
        store(0x5000)
        finish()
    """
    assert "closed" in run(tmp_path, source).trace["error"]["internals"]["problem"]


@pytest.mark.parametrize("internals", [0, 1])
@pytest.mark.parametrize("mode", MODES)
def test_an_assertion_is_kept_once_and_printed_as_ever(tmp_path, mode, internals):
    source = 'fail(b"/src/k.cu", b"void f(int) [with T = a::b]", b"i < n", 70); finish()'
    result = run(tmp_path, source, mode=mode, internals=internals)
    assert result.trace["error"]["assertion"] == {
        "text": "i < n",
        "file": "/src/k.cu",
        "line": 41,
        "function": "void f(int) [with T = a::b]",
        "block": [0, 0, 0],
        "thread": [0, 0, 0],
    }
    plain = run(tmp_path, source, guarded=False).stderr
    assert plain.count("\n") == 70 and result.stderr.startswith(plain)


@pytest.mark.parametrize("code", [715, 719])
def test_an_assertion_that_comes_as_a_bare_trap_is_kept(tmp_path, code):
    result = run(tmp_path, f'fail(b"k.cu", b"f", b"i < n", code={code}); finish()')
    error = result.trace["error"]
    assert (error["code"], error["assertion"]["text"]) == (code, "i < n")
    assert f"device-side assert (CUDA error {code})" in result.verdict


def test_an_assertion_is_masked_as_source_is(tmp_path):
    source = """fail(b"k.cu", b"f", b'tmp12 < key && "bad token id, hunter2"'); finish()"""
    text = run(tmp_path, source).trace["error"]["assertion"]["text"]
    assert text == 'tmp12 < key && "bad token id, ***"'


def test_names_in_an_assertions_message_are_not_taken_for_secrets(tmp_path):
    text = b'!invalid && "Invalid input index in EmbeddingBag: not in [0, numRows)"'
    error = run(tmp_path, f"fail(b'k.cu', b'f', {text}); finish()").trace["error"]
    assert error["assertion"]["text"] == text.decode()


def test_the_monitor_finds_the_assertion_too(tmp_path):
    source = """
        driver.fake_hold_gpu()
        fail(b"k.cu", b"f", b"x")
        driver.fake_release_gpu()
        while not glob.glob("cudaguard-*.json"):
            time.sleep(0.01)
        os._exit(0)
    """
    error = run(tmp_path, source, mode="record").trace["error"]
    assert "noticed_by" not in error and error["assertion"]["text"] == "x"


@pytest.mark.parametrize(
    ("file", "function", "text"),
    [
        (b"C:/a:1b/k.cu", b"", b"`x` is: block: [1]"),
        (b"<string>", b"unknown", b"two\nlines %s \x1b[2J"),
        (b"", b"f", b""),
    ],
)
def test_an_assertions_words_stay_as_they_are(tmp_path, file, function, text):
    found = run(tmp_path, f"fail({file}, {function}, {text}); finish()").trace["error"]["assertion"]
    assert (found["file"], found["line"], found["text"]) == (file.decode(), 41, text.decode())
    assert found.get("function", "") == function.decode()


@pytest.mark.parametrize("first", ["", "launch(kernel('fake_nop'))"])
def test_the_limits_are_those_in_force(tmp_path, first):
    source = f"{first}\ncu('cuCtxSetLimit', 0, 4096); fault(); finish()"
    limits = run(tmp_path, source).trace["error"]["limits"]
    assert limits == {"stack_bytes": 4096, "heap_bytes": 8 << 20, "shared_bytes": 227 << 10}
