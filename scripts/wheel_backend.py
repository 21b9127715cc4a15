"""pip's build backend (PEP 517): a wheel of what `make install` installs, with no Python in it.

`pip install --config-settings build=FOLDER` chooses the build folder.
Run as a program, `wheel_backend.py BUILD FOLDER` packs BUILD into FOLDER.
"""

from __future__ import annotations

import base64
import csv
import hashlib
import io
import os
import platform
import re
import stat
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SOURCES = ["LICENSE", "NOTICE", "Makefile", "README.md", "pyproject.toml"]
SOURCES += ["docs", "gen", "scripts", "shim", "tests"]
SUMMARY = "Names the CUDA call behind a GPU fault"

VERSION = re.findall(r'CG_VERSION "(.+)"', (ROOT / "shim/base/version.h").read_text())[0]
STEM = f"cudaguard-{VERSION}"


def _metadata(summary: str) -> bytes:
    return (
        f"Metadata-Version: 2.1\nName: cudaguard\nVersion: {VERSION}\nSummary: {summary}\n".encode()
    )


def _installed_files(build: str) -> dict[str, tuple[bytes, int]]:
    """Content and mode, by name in the wheel. pip puts scripts/ in bin/, and data/ above it."""
    files = {}
    with tempfile.TemporaryDirectory() as tree:
        command = ["make", "install", f"BUILD={build}", f"DESTDIR={tree}", "PREFIX="]
        # A make that started us keeps its job slots to itself.
        environment = {k: v for k, v in os.environ.items() if k not in ("MAKEFLAGS", "MAKELEVEL")}
        subprocess.run([*command, "-s"], cwd=ROOT, env=environment, check=True)
        for path in sorted(Path(tree).rglob("*")):
            if path.is_file():
                place = path.relative_to(tree)
                name = f"scripts/{place.name}" if place.parts[0] == "bin" else f"data/{place}"
                files[f"{STEM}.data/{name}"] = path.read_bytes(), stat.S_IMODE(path.stat().st_mode)
    return files


def _record(files: dict[str, tuple[bytes, int]], own_name: str) -> bytes:
    text = io.StringIO()
    rows = csv.writer(text, lineterminator="\n")
    for name, (content, _) in files.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
        rows.writerow([name, f"sha256={digest}", len(content)])
    rows.writerow([own_name, "", ""])
    return text.getvalue().encode()


def build_wheel(
    wheel_directory: str,
    config_settings: dict[str, str] | None = None,
    metadata_directory: str | None = None,
) -> str:
    if sys.platform != "linux":
        sys.exit("cudaguard runs only on Linux.")
    build = (config_settings or {}).get("build", "build")
    files = _installed_files(build)
    command = ["sh", "scripts/glibc-needed.sh", build]
    glibc = subprocess.check_output(command, cwd=ROOT, text=True).strip()
    tag = f"py3-none-manylinux_{glibc.replace('.', '_')}_{platform.machine()}"

    info = f"{STEM}.dist-info"
    about = f"Wheel-Version: 1.0\nGenerator: cudaguard\nRoot-Is-Purelib: false\nTag: {tag}\n"
    files[f"{info}/METADATA"] = _metadata(f"{SUMMARY} (needs glibc {glibc} or later)"), 0o644
    files[f"{info}/WHEEL"] = about.encode(), 0o644
    files[f"{info}/RECORD"] = _record(files, f"{info}/RECORD"), 0o644

    wheel = Path(wheel_directory) / f"{STEM}-{tag}.whl"
    wheel.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(wheel, "w") as archive:
        for name, (content, mode) in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (stat.S_IFREG | mode) << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    print(f"{wheel} needs glibc {glibc} or later.")
    return wheel.name


def _without_caches(entry: tarfile.TarInfo) -> tarfile.TarInfo | None:
    return None if "__pycache__" in entry.name else entry


def build_sdist(sdist_directory: str, config_settings: dict[str, str] | None = None) -> str:
    name = f"{STEM}.tar.gz"
    metadata = _metadata(SUMMARY)
    with tarfile.open(Path(sdist_directory) / name, "w:gz") as archive:
        for source in SOURCES:
            if (ROOT / source).exists():
                archive.add(ROOT / source, f"{STEM}/{source}", filter=_without_caches)
        entry = tarfile.TarInfo(f"{STEM}/PKG-INFO")
        entry.size = len(metadata)
        archive.addfile(entry, io.BytesIO(metadata))
    return name


if __name__ == "__main__":
    build_wheel(sys.argv[2], {"build": sys.argv[1]})
