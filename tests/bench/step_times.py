"""Times the PyTorch workloads, in short rounds that take turns between long-lived workers."""

import contextlib
import os
import statistics
import subprocess
import sys
from pathlib import Path

from configurations import environment, timing_cores

# The title, and the steps that make a round of about a fifth of a second.
WORKLOADS = {
    "resnet": ("ResNet-50 training, batch 128, bf16, channels-last", 4),
    "transformer": ("12-layer transformer training, 16 x 1024 tokens, bf16", 3),
    "linear": ("40 small linear layers, launch-bound", 25),
    "decode": ("Decoding one token, 8-layer Llama, batch 1, eager", 20),
    "threads": ("Eight threads launching 100 tiny kernels each", 10),
    "graph": ("Replay of a graph of 160 tiny kernels", 200),
}
RATIOS = [
    ("record", "unguarded"),
    ("block", "CUDA_LAUNCH_BLOCKING=1"),
    ("record with fences", "unguarded"),
    ("strict", "block"),
    ("core dumps", "unguarded"),
    ("memory history", "unguarded"),
    ("record, floor", "unguarded"),
    ("block, floor", "CUDA_LAUNCH_BLOCKING=1"),
    ("record", "record, other build"),
    ("block", "block, other build"),
]
# Their step time is the host's.
LAUNCH_BOUND = ["linear", "decode", "threads"]


class Worker:
    """A worker.py process in one configuration."""

    def __init__(self, configuration, variables):
        self.configuration = configuration
        self._process = subprocess.Popen(
            [sys.executable, Path(__file__).with_name("worker.py")],
            env=environment(variables),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()

    def pin(self, cores):
        for thread in os.listdir(f"/proc/{self._process.pid}/task"):
            with contextlib.suppress(ProcessLookupError):
                os.sched_setaffinity(int(thread), cores)

    def send(self, request):
        print(request, file=self._process.stdin, flush=True)

    def receive(self):
        reply = self._process.stdout.readline()
        if not reply:
            raise SystemExit(f"the {self.configuration} worker died")
        return reply.strip()

    def ask(self, request):
        self.send(request)
        return self.receive()


def prepare(workers, name):
    for worker in workers:
        worker.pin(os.sched_getaffinity(0))
        worker.send(f"prepare {name}")
    for worker in workers:
        worker.receive()
        worker.pin(timing_cores())


def measure(workers, name, rounds):
    """Milliseconds per step, as a list for each configuration."""
    _, steps = WORKLOADS[name]
    times = {worker.configuration: [] for worker in workers}
    for number in range(rounds):
        # Rotating the order keeps any one worker from always finding the GPU warm.
        first = number % len(workers)
        for worker in workers[first:] + workers[:first]:
            times[worker.configuration].append(float(worker.ask(f"time {steps}")))
    return times


def measure_on_busy_core(workers, name, rounds):
    """The same for a slow host: each worker has one core, and shares that with a busy process."""
    core = timing_cores()[-1:]
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as rival:
        try:
            os.sched_setaffinity(rival.pid, core)
            for worker in workers:
                worker.pin(core)
            return measure(workers, name, rounds)
        finally:
            rival.kill()


def count_launches(counter, name):
    """`counter` is a worker that is not timed."""
    counter.ask(f"prepare {name}")
    return int(counter.ask("launches"))


def host_cost(name, launches, times):
    added = statistics.median(times["record"]) - statistics.median(times["unguarded"])
    return f"{WORKLOADS[name][0]}: {added * 1e6 / launches:+.0f} ns for each of {launches} launches"


def floor_coverage(name, launches, floor):
    """Copies and sets are launches too, but the floor does not follow them."""
    marked = floor.ask("marked")
    return f"{WORKLOADS[name][0]}: {marked} kernels or graphs marked, of {launches} launches"


def gpu_memory(workers, name):
    """What the workload takes of the GPU's memory in each worker, one after another."""
    taken = {}
    for worker in workers:
        worker.ask("prepare graph")  # next to nothing
        before = int(worker.ask("free"))
        worker.ask(f"prepare {name}")
        worker.ask("time 20")
        taken[worker.configuration] = (before - int(worker.ask("free"))) / 2**30
    figures = ", ".join(f"{gibibytes:.1f} GiB {key}" for key, gibibytes in taken.items())
    return f"GPU memory for {WORKLOADS[name][0]}: {figures}"


def table_header(configurations):
    ratios = [f"{top} / {bottom}" for top, bottom in _ratios(configurations)]
    titles = ["Workload", *configurations, *ratios]
    return f"{_row(titles)}\n{_row(['---'] * len(titles))}"


def table_row(configurations, title, times):
    """A configuration that was not timed gets empty cells."""
    medians = {key: statistics.median(values) for key, values in times.items()}
    cells = [
        f"{medians[key]:.4g} ms ± {(max(times[key]) - min(times[key])) / 2 / medians[key]:.1%}"
        if key in times
        else ""
        for key in configurations
    ]
    ratios = [
        f"{medians[top] / medians[bottom]:.3f}" if {top, bottom} <= set(times) else ""
        for top, bottom in _ratios(configurations)
    ]
    return _row([title, *cells, *ratios])


def _ratios(configurations):
    return [pair for pair in RATIOS if set(pair) <= set(configurations)]


def _row(cells):
    return f"| {' | '.join(cells)} |"
