"""Runs under each interpreter, with the probe's path and then the names of cases as arguments."""

import asyncio
import ctypes
import gc
import os
import platform
import sys
import threading
import traceback

MAX_FRAMES = 128


class Frame(ctypes.Structure):
    _fields_ = (
        ("module", ctypes.c_char_p),
        ("module_id", ctypes.c_uint),
        ("offset", ctypes.c_uint64),
        ("function", ctypes.c_char_p),
        ("file", ctypes.c_char_p),
        ("line", ctypes.c_int),
        ("column", ctypes.c_int),
        ("end_column", ctypes.c_int),
        ("qualified", ctypes.c_char_p),
    )


Visitor = ctypes.CFUNCTYPE(None, ctypes.POINTER(Frame), ctypes.c_void_p)

# CDLL releases the GIL around each call.
probe = ctypes.CDLL(sys.argv[1])
probe.probe_python_problem.restype = ctypes.c_char_p
probe.probe_python_version.restype = ctypes.c_char_p
probe.probe_capture_cost.restype = ctypes.c_double
probe.probe_start()


def frames_of(stack_id):
    frames = []

    def visit(frame, _):
        frames.append((frame[0].file, frame[0].line, frame[0].function))

    probe.probe_visit_python(stack_id, Visitor(visit))
    return frames


def encode(text):
    return text.encode("utf-8", "surrogateescape")


def describe(walk):
    return [
        (encode(frame.f_code.co_filename), line or 0, encode(frame.f_code.co_name))
        for frame, line in walk
    ][:MAX_FRAMES]


def capture():
    """A stack's id, and the frames that Python itself reports for it."""
    # On one line, which both must report; and in no variable, which would keep the frames alive.
    return probe.probe_python(), describe(traceback.walk_stack(sys._getframe()))


def verify(stack_id, expected):
    actual = frames_of(stack_id)
    assert actual == expected, f"\n{actual}\n{expected}"


def check():
    verify(*capture())
    return True


def define(source, file_name, name="f"):
    scope = {"capture": capture, "check": check}
    exec(compile(source, file_name, "exec"), scope)
    return scope.pop(name)


def plain():
    assert probe.probe_python_version().decode() == platform.python_version()
    assert probe.probe_python_problem() is None
    check()
    assert [check() for _ in range(2)]
    assert sorted([1], key=lambda _: check())
    try:
        raise ValueError
    except ValueError:
        check()
    finally:
        check()


def long_jumps():
    """Steps of lines and of bytecode that do not fit one entry of a line table, both ways."""
    filler = "    x = [x, x]\n" * 200
    gap = "\n" * 5000
    define(
        f"def f(x=0):\n{filler}    check(){gap}    for _ in range(2):\n"
        f"        max({gap}check(), {'1 + len([x]), ' * 100}{gap}key=lambda _: check())\n"
        "        check(\n\n)\n    check()\n",
        "jumps.py",
    )()


def columns():
    """Each form of entry that a line table has, and the names of methods."""
    found = []

    def visit(frame, _):
        found.append((frame[0].column, frame[0].end_column, frame[0].qualified))

    for before, call in [
        ("", "g()"),
        ("'é', ", "g()"),
        ("", "g(" + " " * 40 + ")"),
        (" " * 300, "g()"),
        ("", "g(\n)"),
    ]:
        lead = f"  return [{before}"
        source = f"class A:\n def f(g):\n{lead}{call}]"
        found.clear()
        stack_id = define(source, "columns.py", "A").f(probe.probe_python)[-1]
        probe.probe_visit_python(stack_id, Visitor(visit))
        start = len(lead.encode())
        span = (0, 0) if "\n" in call else (start, start + len(call))
        assert found[0] == ((*span, b"A.f") if sys.version_info >= (3, 11) else (0, 0, None)), found


def generators():
    def inner():
        try:
            yield check()
            yield check()
        finally:
            check()

    def outer():
        yield from inner()

    async def leaf():
        await asyncio.sleep(0)
        yield check()

    async def task():
        async for _ in leaf():
            check()

    async def tasks():
        await asyncio.gather(task(), task())

    assert list(outer()) == [True, True]
    suspended = outer()
    next(suspended)
    suspended.close()
    asyncio.run(tasks())


def specialised():
    """Hot code gets inlined calls, and a hidden frame under __init__."""

    class Thing:
        def __init__(self):
            check()

        @property
        def value(self):
            return check()

        def __getitem__(self, _):
            return check()

    for _ in range(100):
        assert Thing().value and Thing()[0]


def names():
    class Subclass(str):
        pass

    for name in ["café", "модель", "模型", "𠀀x"]:
        define(f"def {name}(): check()", f"/data/{name}.py", name)()
    define("def f(): check()", "/data/\udcff\udc80é.py")()
    for file_name in ["plain.py", "模型.py"]:
        function = define("def f(): check()", "replaced.py")
        function.__code__ = function.__code__.replace(co_filename=Subclass(file_name))
        function()


def reused_addresses():
    """Code that differs in only its file, its name or its lines, named after it has been freed."""
    addresses, captured = set(), []
    for i in range(300):
        name = f"f{i // 2 % 2}"
        blank, lead = "\n" * (i // 4 % 2), "\n" * (i // 8 % 2)
        function = define(f"{lead}def {name}():\n{blank} return capture()", f"{i % 2}.py", name)
        addresses.add(id(function.__code__))
        captured.append(function())
        del function
        gc.collect(0)
    # Once it has threads, 3.13t never frees code.
    assert len(addresses) < 150 or (sys.version_info[:2], sys.abiflags) == ((3, 13), "t")
    for stack in captured:
        verify(*stack)


def deep():
    def descend(depth):
        return descend(depth - 1) if depth else capture()

    stack_id, expected = descend(300)
    assert len(expected) == MAX_FRAMES
    verify(stack_id, expected)


def threads():
    """Free-threaded builds give each thread its own copy of the bytecode."""
    failures = []
    together = threading.Barrier(4)

    def work():
        together.wait()
        try:
            for _ in range(30):
                check()
        except AssertionError as failure:
            failures.append(failure)

    workers = [threading.Thread(target=work) for _ in range(4)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    assert not failures, failures


def traced():
    def tracer(*_):
        return tracer

    sys.settrace(tracer)
    stack = capture()
    sys.settrace(None)
    verify(*stack)


def warm():
    counts, ids = [], []
    for _ in range(200):
        ids.append(probe.probe_python())
        counts.append(probe.probe_slow_calls())
    assert ids[-1] == ids[-2] != 0
    assert counts[100] == counts[-1]


def overflow():
    captured = [define("def f(): return capture()", f"{i:04000}.py")() for i in range(1500)]
    assert frames_of(captured[0][0]) == []
    for stack in captured[::50]:
        assert frames_of(stack[0]) in ([], stack[1])
    verify(*captured[-300])
    verify(*captured[-1])


def finalising():
    class Last:
        def __del__(self, take=probe.probe_python, why=probe.probe_python_problem, write=os.write):
            write(1, b"%d %s" % (take(), why()))

    sys.destroyed_at_exit = Last()
    check()


def unsupported():
    assert probe.probe_python() == 0
    assert probe.probe_native() != 0
    assert probe.probe_python_version().decode() == platform.python_version()
    print(probe.probe_python_problem().decode())


def cost():
    """Not a test: prints the cost of a warm capture under 40 Python frames."""

    def descend(depth, through_c):
        if not depth:
            return probe.probe_capture_cost(), probe.probe_native_depth(probe.probe_native())
        if depth <= through_c:
            return next(map(descend, [depth - 1], [through_c]))
        return descend(depth - 1, through_c)

    for through_c in (0, 14):
        nanoseconds, native_depth = descend(36, through_c)
        print(f"{nanoseconds:.0f} ns with {native_depth} native frames")


def under_torch():
    """PyTorch calls Python from C++, and its compiler runs rewritten code in frames of its own."""
    import torch

    places = []

    @torch.compiler.disable
    def check_in(place):
        places.append(check() and place)

    class Doubled(torch.autograd.Function):
        @staticmethod
        def forward(ctx, values):
            check_in("forward")
            return values * 2

        @staticmethod
        def backward(ctx, gradient):
            check_in("backward")
            return gradient * 2

    @torch.compile(backend="eager")
    def compiled(values):
        values = values.sin()
        check_in("compiled")
        values = values.cos()
        check_in("resumed")
        return values

    layer = torch.nn.Linear(2, 2)
    layer.register_forward_hook(lambda *_: check_in("hook"))
    for _ in range(2):
        compiled(Doubled.apply(layer(torch.ones(2)))).sum().backward()
    assert places == ["hook", "forward", "compiled", "resumed", "backward"] * 2, places


def main():
    stopping = threading.Event()

    def spin():
        while not stopping.is_set():
            sorted(range(20), key=lambda number: -number)

    # Otherwise each call into the probe waits 5 ms to get the GIL back.
    sys.setswitchinterval(1e-5)
    spinner = threading.Thread(target=spin)
    spinner.start()
    try:
        for case in sys.argv[2:]:
            globals()[case]()
    finally:
        stopping.set()
        spinner.join()


main()
