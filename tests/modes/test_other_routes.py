"""The less usual ways to enqueue work or to begin a capture are followed like the usual ones."""

import pytest
from modes.blame import MODES, assert_exact, assert_healthy

from support.rules import assert_breaks


@pytest.mark.parametrize("mode", MODES)
def test_fault_of_a_batch_is_not_blamed_on_the_next_launch(program, mode):
    run = program(
        """
        s, starts, sizes = stream(), (c_uint64 * 1)(alloc(64) + (1 << 30)), (c_size_t * 1)(8)
        delay(0.05, on=s)
        cu("cuMemDiscardBatchAsync", starts, sizes, 1, 0, s), nop(on=s), synchronize()
        """,
        mode=mode,
    )
    assert_exact(run, "cuMemDiscardBatchAsync")
    assert run.culprit["args"]["sizes"] == [8]


def test_copy_with_attributes_is_checked(program):
    run = program(
        'cu("cuMemcpyWithAttributesAsync", alloc(512), alloc(4096), 4096, None, stream())'
    )
    assert_breaks(run, "mem-overrun", "dst")


MANY_DEVICES = """
    class Part(Structure):
        _fields_ = [("f", c_void_p), ("shape", c_uint * 7), ("on", c_void_p), ("args", c_void_p)]

    parts, arguments = (Part * 2)(), params("iI", 700, 20_000)
    for device, name in enumerate(sys.argv[1:]):
        start(device)
        parts[device] = Part(kernel(name), (1, 1, 1, 1, 1, 1, 0), stream(), addressof(arguments))
    cu("cuLaunchCooperativeKernelMultiDevice", parts, 2, 0)
    for device in range(2):
        start(device), nop("_later", on=parts[device].on), synchronize()
"""


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("device", [0, 1])
def test_launch_on_many_devices_is_followed_on_each(program, mode, device):
    names = ["fake_fault" if each == device else "fake_nop" for each in range(2)]
    run = program(MANY_DEVICES, *names, mode=mode, env={"FAKE_CUDA_DEVICES": 2})
    assert_exact(run, "fake_fault")
    assert run.culprit["device"] == device
    assert "cuLaunchCooperativeKernelMultiDevice" in str(run.culprit["inside"])


@pytest.mark.parametrize("mode", MODES)
def test_recapture_survives_the_monitor(program, mode):
    run = program(
        """
        s, flag, graph = stream(blocking=True), Flag(), make(driver, "cuGraphCreate", 0)
        flag.wait(on=stream())  # keeps the monitor asking
        assert cu("cuStreamBeginRecaptureToGraph", s, GLOBAL, graph, None, None) == 0
        assert nop(on=s) == 0
        time.sleep(0.25)
        assert len(shape_of(end_capture(s))[0]) == 1
        flag.words[0] = 1
        """,
        mode=mode,
        wait_seconds=0.01,
    )
    assert_healthy(run)


@pytest.mark.parametrize("mode", MODES)
def test_nothing_is_added_to_a_graphics_command_list(program, mode):
    run = program(
        """
        s = stream()
        assert cu("cuStreamBeginCaptureToCig", s, None) == 0 and nop(on=s) == 0
        assert driver.fake_call_count(b"cuStreamWriteValue32_v2") == 0
        assert cu("cuStreamEndCaptureToCig", s) == 0
        bad(on=s), synchronize()
        """,
        mode=mode,
    )
    assert_exact(run, "fake_fault")
