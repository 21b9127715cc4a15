"""What CUDAGUARD_BUNDLE=1 keeps of a launch on the fake driver."""

import json
import struct
import subprocess
import textwrap
from pathlib import Path

import pytest
from gpu import machine

from support.bundles import saved, unpack
from support.guarded import needs_helper
from support.programs import run_python

MIB = 1 << 20
PRELUDE = """
import json, struct
start()

def filled(*words, size=0):
    content = struct.pack(f"{len(words)}Q", *words)
    address = alloc(size or len(content))
    assert cu("cuMemcpyHtoD_v2", address, content, len(content)) == 0
    return address

def crash(*addresses, module=None, name="fake_shaped_700_8_8_8"):
    print(json.dumps(addresses))
    module = module or make(driver, "cuModuleLoadData", b"image")
    function = make(driver, "cuModuleGetFunction", module, name.encode())
    launch(function, "QQQ", *(*addresses, 0, 0, 0)[:3])
    cu("cuCtxSynchronize")
"""


def words(*values):
    return struct.pack(f"{len(values)}Q", *values)


@pytest.fixture
def crash(tmp_path):
    needs_helper()

    def run(source, **settings):
        settings = {"bundle": 1} | settings
        return run_python(tmp_path, PRELUDE + textwrap.dedent(source), **settings)

    return run


@pytest.fixture
def kept(crash):
    """The bundle, and the addresses that the program gave to `crash`."""

    def run(source, **settings):
        result = crash(source, **settings)
        assert "path" in result.trace["culprit"]["bundle"], result.explain("no bundle")
        return unpack(result.trace["culprit"]["bundle"]["path"]), json.loads(result.stdout or "[]")

    return run


def range_at(bundle, address):
    holders = (r for r in bundle["ranges"] if 0 <= address - int(r["address"], 16) < r["size"])
    return next(holders, None)


def test_none_is_kept_unless_asked_for(crash, tmp_path):
    run = crash("crash(filled(1))", bundle=0)

    assert "bundle" not in run.trace["culprit"]
    assert not list(tmp_path.glob("*.bundle"))


def test_it_lies_beside_the_trace_for_its_owner_alone(crash, tmp_path):
    run = crash("os.umask(0); crash(filled(1))")
    path = Path(run.trace["culprit"]["bundle"]["path"])

    assert path.with_suffix(".json").exists()
    assert path.stat().st_mode & 0o777 == 0o600
    assert path.stat().st_size == run.trace["culprit"]["bundle"]["size"]
    (row,) = (line for line in run.verdict.splitlines() if path.name in line)
    assert "real data" in row and "GPU code" in row


def test_a_link_in_its_place_is_not_written_through(crash, tmp_path):
    run = crash("""
        os.symlink("other", f"cudaguard-{os.uname().nodename}-{os.getpid()}.bundle")
        crash(filled(1))
    """)

    assert "none, since its file could not be written: File exists" in run.verdict
    assert not (tmp_path / "other").exists()


@pytest.mark.parametrize("mode", ["block", "record"])
def test_the_launch_and_its_buffers_are_saved(kept, mode):
    source = "other = filled(9); crash(filled(1, 2) + 8, 77, filled(3), other)"
    bundle, (first, _, third, other) = kept(source, mode=mode)

    assert (bundle["kernel"], bundle["image"]) == ("fake_shaped_700_8_8_8", b"image\0")
    assert bundle["param_bytes"] == words(first, 77, third)
    assert bundle["fault"]["code"] == 700
    assert saved(bundle, first - 8, 8) + saved(bundle, first, 8) == words(1, 2)
    assert saved(bundle, third, 8) == words(3)
    assert {b["address"]: b["param"] for b in bundle["blocks"] if "param" in b} == {
        hex(first): 0,
        hex(third): 2,
    }
    assert range_at(bundle, first)["reached"] and range_at(bundle, other)
    assert bundle["unsaved_bytes"] == 0


def test_stored_pointers_are_followed_through_host_memory_and_circles(kept):
    bundle, (_, _, _, host, leaf) = kept("""
        host, leaf = pinned(16), filled(42, size=1 << 20)
        table = filled(0, host, size=1 << 20)
        memmove(host, struct.pack("2Q", leaf, table), 16)
        crash(0, table, 0, host, leaf)
    """)

    assert saved(bundle, leaf, 8) == words(42)
    assert range_at(bundle, host)["kind"] == "pinned"
    (block,) = (block for block in bundle["blocks"] if block["address"] == hex(leaf))
    assert (block["param"], block["depth"]) == (1, 2)


def test_a_table_of_many_buffers_is_followed(kept):
    bundle, (_, _, _, *buffers) = kept("""
        buffers = [filled(i, size=4096) for i in range(600)]
        crash(filled(*buffers), 0, 0, *buffers)
    """)

    assert [saved(bundle, address, 8) for address in buffers[:500]] == list(map(words, range(500)))
    assert range_at(bundle, buffers[-1])["reached"]


def test_of_a_huge_cache_only_the_start_is_saved(kept):
    bundle, (cache, indices) = kept("crash(filled(5, size=12 << 30), filled(7))")

    assert saved(bundle, cache, 8) + saved(bundle, indices, 8) == words(5, 7)
    assert range_at(bundle, cache + (12 << 30) - 1)["reached"]
    assert bundle["unsaved_bytes"] == (12 << 30) - 16 * MIB


def test_parameters_that_share_a_pool_each_get_their_part(kept):
    bundle, (_, second) = kept("""
        pool = alloc(4 << 30)
        cu("cuMemcpyHtoD_v2", pool + (3 << 30), struct.pack("Q", 6), 8)
        crash(pool, pool + (3 << 30))
    """)

    assert saved(bundle, second, 8) == words(6)
    assert sum(block["size"] for block in bundle["blocks"]) < 33 * MIB


def test_freed_memory_stays_unmapped(kept):
    bundle, (freed, _) = kept("""
        freed, live = alloc(4 << 20), filled(1)
        cu("cuMemFree_v2", freed)
        crash(freed, live)
    """)

    assert range_at(bundle, freed + MIB) is None


def test_memory_that_the_kernel_could_not_use_is_left_out(kept):
    bundle, (base,) = kept("""
        base, size = make(driver, "cuMemAddressReserve", 6 << 20, 0, 0, 0), 2 << 20
        map_granule(base)
        map_granule(base + 2 * size)
        handle = make(driver, "cuMemCreate", size, struct.pack("4i16x", 1, 0, 1, 0), 0)
        assert cu("cuMemMap", base + size, size, 0, handle, 0) == 0
        print([base])
        launch(kernel("fake_store"), "Qif", base, size // 4 + 5000, 1)
    """)

    assert [bool(range_at(bundle, base + i * 2 * MIB)) for i in range(3)] == [True, False, True]


def test_a_variable_and_what_it_points_to_are_saved(kept):
    bundle, (*_, leaf) = kept("""
        module, leaf = make(driver, "cuModuleLoadData", b"image"), filled(8)
        variable = make(driver, "cuModuleGetGlobal_v2", None, module, b"fake_variable")
        cu("cuMemcpyHtoD_v2", variable, struct.pack("Q", leaf), 8)
        other = make(driver, "cuModuleLoadData", b"other")
        make(driver, "cuModuleGetGlobal_v2", None, other, b"fake_variable")
        crash(0, 0, 0, leaf, module=module)
    """)

    assert [(v["name"], v["bytes"][:8]) for v in bundle["variables"]] == [
        ("fake_variable", words(leaf))
    ]
    assert saved(bundle, leaf, 8) == words(8)


@pytest.mark.parametrize("form", ["cubin", "fatbin"])
def test_a_variable_that_the_program_never_asks_for_is_saved(kept, tmp_path, form):
    machine.require_nvcc()
    (tmp_path / "k.cu").write_text(
        '__device__ int fake_variable[16]; extern "C" __global__ void k() { ++*fake_variable; }'
    )
    subprocess.run([machine.NVCC, f"-{form}", "-o", "image", "k.cu"], cwd=tmp_path, check=True)
    bundle, _ = kept('crash(module=make(driver, "cuModuleLoad", b"image"))')

    assert [variable["name"] for variable in bundle["variables"]] == ["fake_variable"]


FAT_BINARY = struct.pack("<IHHQ", 0xBA55ED50, 1, 16, 8) + b"\0payload"
LOADS = {
    "data": 'module = make(driver, "cuModuleLoadData", image)',
    "wrapper": """
        wrapper = struct.pack("<IIQQ", 0x466243B1, 1, addressof(image), 0)
        module = make(driver, "cuModuleLoadData", wrapper)""",
    "library": """
        library = make(driver, "cuLibraryLoadData", image, 0, 0, 0, 0, 0, 0)
        module = make(driver, "cuLibraryGetModule", library)""",
    "file": """
        with open("image", "wb") as file:
            file.write(image.raw)
        module = make(driver, "cuModuleLoad", b"image")
        os.remove("image")""",
    "after many that were unloaded": """
        for _ in range(20):
            cu("cuModuleUnload", make(driver, "cuModuleLoadData", b"x" * (1 << 20)))
        module = make(driver, "cuModuleLoadData", image)""",
    "before more than are kept": """
        module = make(driver, "cuModuleLoadData", image)
        for _ in range(33000):
            make(driver, "cuModuleLoadData", b"other")""",
}


@pytest.mark.parametrize("way", LOADS)
def test_an_image_is_saved_though_the_program_has_dropped_it(kept, way):
    bundle, _ = kept(
        f"image = create_string_buffer({FAT_BINARY!r}, 24)\n{textwrap.dedent(LOADS[way])}\n"
        "memset(image, 0, 24); crash(module=module)"
    )

    assert bundle["image"][:24] == FAT_BINARY


def test_an_image_in_a_loaded_file_needs_no_room(kept):
    bundle, _ = kept("""
        for size in [1 << 20] * 6 + [1 << shift for shift in range(20, 0, -1)]:
            make(driver, "cuModuleLoadData", b"x" * (size - 1))
        constant = c_void_p()
        cu("cuGetErrorName", 700, byref(constant))
        crash(module=make(driver, "cuModuleLoadData", constant))
    """)

    assert bundle["image"] == b"CUDA_ERROR_ILLEGAL_ADDRESS\0"


def test_images_do_not_pile_up_in_a_healthy_process(crash):
    run = crash("""
        def resident():
            return int(open("/proc/self/statm").read().split()[1]) * os.sysconf("SC_PAGESIZE")

        image = b"x" * (1 << 20)
        before = resident()
        for _ in range(100):
            make(driver, "cuModuleLoadData", image)
        print(resident() - before)
    """)

    run.assert_silent()
    assert int(run.stdout) < 8 * MIB


def test_an_image_that_claims_more_than_is_mapped_harms_nobody(crash):
    run = crash("""
        import mmap
        pages = mmap.mmap(-1, 2 * mmap.PAGESIZE)
        pages.write(struct.pack("<IHHQ", 0xBA55ED50, 1, 16, mmap.PAGESIZE))
        image = addressof(c_char.from_buffer(pages))
        assert CDLL(None).mprotect(c_void_p(image + mmap.PAGESIZE), mmap.PAGESIZE, 0) == 0
        make(driver, "cuModuleLoadData", image)
    """)

    assert run.returncode == 0
    run.assert_silent()


def test_clusters_and_attributes_are_saved(kept):
    bundle, _ = kept("""
        function = kernel("fake_fault")
        assert cu("cuFuncSetAttribute", function, 15, 2) == 0
        attributes = create_string_buffer(struct.pack("<Q3I52xQI60x", 4, 4, 2, 2, 2, 1))
        config = struct.pack("<8IQQQ", 8, 2, 2, 32, 1, 1, 600, 0, 0, addressof(attributes), 2)
        cu("cuLaunchKernelEx", config, function, params("iI", 700, 0), None)
    """)

    def listed(key):
        return {attribute["id"]: attribute["value"] for attribute in bundle[key]}

    assert (bundle["grid"], bundle["block"], bundle["shared_bytes"]) == ([8, 2, 2], [32, 1, 1], 600)
    assert listed("launch_attributes") == {4: [4, 2, 2], 2: [1, 0, 0]}
    assert listed("function_attributes") == {8: [600, 0, 0], 14: [1, 0, 0], 15: [2, 0, 0]}


def test_a_graphs_guilty_node_is_saved(kept):
    bundle, (data,) = kept("""
        data, queue, graph = filled(4), stream(), c_void_p()
        print([data])
        cu("cuStreamBeginCapture_v2", queue, 0)
        launch(kernel("fake_nop"), on=queue)
        launch(kernel("fake_shaped_700_8"), "Q", data, on=queue)
        cu("cuStreamEndCapture", queue, byref(graph))
        cu("cuGraphLaunch", make(driver, "cuGraphInstantiateWithFlags", graph, 0), queue)
    """)

    assert bundle["kernel"] == "fake_shaped_700_8"
    assert saved(bundle, data, 8) == words(4)


IMPORT = """
    handle = create_string_buffer(64)
    cu("cuIpcGetMemHandle", handle, alloc(64))
    class Handle(Structure):
        _fields_ = [("bytes", c_ubyte * 64)]
    crash(make(driver, "cuIpcOpenMemHandle_v2", Handle.from_buffer(handle), 1))
"""
TWO_GPUS = {"env": {"FAKE_CUDA_DEVICES": 2}}
REFUSALS = [
    ("the error may come from outside", "fault(214)", {}),
    ("it is a collective", "crash(name='ncclDevKernel_fake_shaped_700_8_8_8')", {}),
    ("it uses another GPU's memory", "theirs = alloc(64); start(1); crash(theirs)", TWO_GPUS),
    ("it uses another GPU's memory", "far = alloc(64); start(1); crash(filled(far))", TWO_GPUS),
    ("it uses another process's memory", IMPORT, {}),
    ("it uses ordinary host memory", "crash(id(start))", {"env": {"FAKE_CUDA_PAGEABLE": 1}}),
    ("device memory cannot be read", "crash(filled(1))", {"internals": 0}),
    (
        "its memory could not be read",
        "crash(filled(1))",
        {"env": {"FAKE_CUDA_REPLIES": "no-reads"}},
    ),
    (
        "its code could not be found",
        "crash(module=make(driver, 'cuModuleLoadData', b'x' * 3000000))",
        {},
    ),
]


@pytest.mark.parametrize(("reason", "source", "settings"), REFUSALS, ids=[r[0] for r in REFUSALS])
def test_the_verdict_says_why_there_is_none(crash, tmp_path, reason, source, settings):
    run = crash(source, **settings)

    assert f"none, since {reason}" in run.verdict
    assert not list(tmp_path.glob("*.bundle"))
