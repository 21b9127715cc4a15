"""hatchling's build hook: the wheel gets what `make install` installs. BUILD names the folder."""

from __future__ import annotations

import os
import platform
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class InstalledTree(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if sys.platform != "linux":
            sys.exit("cudaguard runs only on Linux.")
        self.folder = tempfile.TemporaryDirectory()
        tree = Path(self.folder.name)
        build = os.environ.get("BUILD", "build")
        self.run("make", "-s", "install", f"BUILD={build}", f"DESTDIR={tree}", "PREFIX=")
        glibc = self.run("scripts/glibc-needed.sh", build).strip().replace(".", "_")

        build_data["pure_python"] = False
        build_data["tag"] = f"py3-none-manylinux_{glibc}_{platform.machine()}"
        # pip puts scripts in bin/, and data above it.
        build_data["shared_scripts"] = {str(tree / "bin/cudaguard"): "cudaguard"}
        files = [path for path in tree.rglob("*") if path.is_file() and path.parent.name != "bin"]
        build_data["shared_data"] = {str(path): str(path.relative_to(tree)) for path in files}
        # Installers put those in different places, and `pip install --target` drops lib/. So the
        # package has a copy of its own. An editable one uses the checkout's build.
        if version != "editable":
            build_data["force_include"] = {
                str(tree / "bin/cudaguard"): "cudaguard/native/cudaguard",
                str(tree / "lib/cudaguard"): "cudaguard/native",
            }

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.folder.cleanup()

    def run(self, *command: str) -> str:
        # A make that started us keeps its job slots to itself.
        environment = {k: v for k, v in os.environ.items() if k not in ("MAKEFLAGS", "MAKELEVEL")}
        return subprocess.check_output(command, cwd=self.root, env=environment, text=True)
