"""`python -m cudaguard install-kernel`: a guarded Jupyter kernel for this interpreter."""

from __future__ import annotations

import argparse
import json
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from cudaguard._command import command, run_options, split_options


def _kernel_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][\w.-]*", name, re.ASCII):
        raise argparse.ArgumentTypeError(f"{name!r} must be letters, digits, '.', '_' and '-'")
    return name


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m cudaguard install-kernel",
        description="Installs a Jupyter kernel that runs this Python under cudaguard.",
        epilog="Options of 'cudaguard run', such as --mode record, apply to the kernel.",
        allow_abbrev=False,
    )
    parser.add_argument("--name", type=_kernel_name, default="cudaguard", help="Jupyter's name")
    parser.add_argument("--display-name", help="the name in menus; default: Python (NAME)")
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--user", action="store_true", help="install for this user (the default)")
    where.add_argument("--prefix", help="install below this folder")
    where.add_argument(
        "--sys-prefix",
        dest="prefix",
        action="store_const",
        const=sys.prefix,
        help="install into this Python environment",
    )
    return parser


def install_kernel(words: list[str]) -> int:
    parser = _parser()
    request, others = parser.parse_known_args(words)
    options, rest = split_options(others)
    if rest:
        parser.error(f"unrecognized arguments: {shlex.join(rest)}")
    # A kernel with a bad option would only die, with its message in the server's log.
    refusal = subprocess.run([command(), "run", *options, "--help"], stdout=subprocess.DEVNULL)
    if refusal.returncode:
        return refusal.returncode
    try:
        from ipykernel.kernelspec import write_kernel_spec
        from jupyter_client.kernelspec import KernelSpecManager
    except ImportError as error:
        pip = shlex.join([sys.executable, "-m", "pip", "install", "ipykernel"])
        parser.exit(2, f"cudaguard: {error}. Run: {pip}\n")

    display_name = request.display_name or f"Python ({request.name})"
    with tempfile.TemporaryDirectory() as folder:
        source = write_kernel_spec(Path(folder, "kernel"), {"display_name": display_name})
        file = Path(source, "kernel.json")
        spec = json.loads(file.read_text())
        module = spec["argv"].index("-m")
        spec["argv"][module : module + 2] = [str(Path(__file__).with_name("_kernel.py").absolute())]
        spec["argv"][:0] = [str(command()), "run", *run_options(options), "--"]
        file.write_text(json.dumps(spec, indent=1))
        installed = KernelSpecManager().install_kernel_spec(
            source, request.name, user=not request.prefix, prefix=request.prefix
        )
    print(f'Installed in {installed}. In Jupyter, choose the kernel "{display_name}".')
    return 0
