"""The tools under comparison, each with its best settings for a case."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from gpu.machine import toolkit_program

DUMP = "gpu.core"
BLOCKING = {"CUDA_LAUNCH_BLOCKING": 1}
CUPY_LINES = {"CUPY_CUDA_COMPILE_WITH_DEBUG": 1}
SKIPPED = [
    "nonrelocated_elf_images",
    "global_memory",
    "shared_memory",
    "local_memory",
    "constbank_memory",
]
DUMPING = CUPY_LINES | {
    "CUDA_ENABLE_COREDUMP_ON_EXCEPTION": 1,
    "CUDA_COREDUMP_SHOW_PROGRESS": 1,
    "CUDA_COREDUMP_GENERATION_FLAGS": ",".join(f"skip_{part}" for part in SKIPPED),
    "CUDA_COREDUMP_FILE": DUMP,
    "PYTHONFAULTHANDLER": 1,  # The driver aborts the process, so there is no traceback.
}
DEBUGGER_COMMANDS = [f"target cudacore {DUMP}", "backtrace", "info line *$errorpc"]

# The heading of each column, and the program that it needs from the toolkit.
TOOLS = {
    "unguarded": ("unguarded", None),
    "blocking": ("`CUDA_LAUNCH_BLOCKING=1`", None),
    "dump": ("core dump", "cuda-gdb"),
    "blocking-dump": ("core dump, blocking", "cuda-gdb"),
    "sanitizer": ("compute-sanitizer", "compute-sanitizer"),
    "block": ("cudaguard, block", None),
    "record": ("cudaguard, record", None),
    "driver-alone": ("cudaguard, block, no compute-sanitizer", None),
}
# Those in the table of marks, of replays, and of times.
MARKED = [tool for tool in TOOLS if tool != "driver-alone"]
REPLAYING = ["block", "driver-alone"]
TIMED = ["unguarded", "sanitizer", *REPLAYING]


@dataclass
class Setup:
    prefix: list = field(default_factory=list)
    environment: dict = field(default_factory=dict)
    settings: dict | None = None  # cudaguard's, if it is preloaded


def sanitizer(case):
    options = ["--tool=memcheck", "--padding=512", "--track-stream-ordered-races=all"]
    options.append("--max-connections=64")  # Each run at the same time takes a port.
    uncached = {} if case.needs_caching else {"PYTORCH_NO_CUDA_MEMORY_CACHING": 1}
    prefix = [toolkit_program("compute-sanitizer"), *options, *case.sanitizer_options]
    return Setup(prefix, CUPY_LINES | uncached)


def path_with_sanitizer(is_wanted):
    """The folder that has it also has nvcc, which no running case needs."""
    folders = os.environ["PATH"].split(os.pathsep)
    others = [folder for folder in folders if not Path(folder, "compute-sanitizer").exists()]
    sanitizer = is_wanted and toolkit_program("compute-sanitizer")
    return os.pathsep.join([*others, str(Path(sanitizer).parent)] if sanitizer else others)


def setup_of(tool, case):
    if tool == "sanitizer":
        return sanitizer(case)
    if tool in (*REPLAYING, "record"):
        environment = CUPY_LINES | {"PATH": path_with_sanitizer(tool != "driver-alone")}
        mode = "record" if tool == "record" else "block"
        return Setup(
            environment=environment, settings={"mode": mode, "replay": "auto"} | case.settings
        )
    environments = {
        "unguarded": {},
        "blocking": BLOCKING,
        "dump": DUMPING,
        "blocking-dump": DUMPING | BLOCKING,
    }
    return Setup(environment=environments[tool])


def dump_reader():
    commands = [word for command in DEBUGGER_COMMANDS for word in ("-ex", command)]
    return [toolkit_program("cuda-gdb"), "-batch", "-nx", *commands]
