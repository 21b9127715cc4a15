"""Each way to install gives a command that works outside the checkout.

Two tests compile from nothing, without optimisation to save time. The rest reuse build/.
"""

import re
import shutil
import subprocess
import sys

import pytest

from support.command import Command, assert_exits, python, succeed
from support.guarded import BUILD, ROOT

KIT = ROOT / ".cache/release-kit"
REUSING_BUILD = ["--old-file=all", "CAN_RELEASE="]
OFFLINE = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(ROOT / ".cache/backend")}


def assert_works(prefix, folder):
    cudaguard = Command(prefix / "bin/cudaguard", folder)
    result = cudaguard("run", "--", *python("crash()"))
    assert_exits(result, 86)
    assert result.culprit["kernel"]["name"] == "fake_fault"
    assert "fake_fault" in cudaguard("show", folder).stdout
    bundled = re.findall(
        r"^ok +(?:preload|cJSON|libunwind) +(.*)", cudaguard("doctor").stdout, re.M
    )
    assert [path.startswith(str(prefix)) for path in bundled] == [True] * 3
    for library in ("libunwind", "cJSON"):
        notice = prefix / f"share/doc/cudaguard/LICENSE.{library}"
        assert "Permission is hereby granted" in notice.read_text()
    for licence in ("LGPL-3", "GPL-3", "LGPL-2.1"):
        assert "GENERAL PUBLIC" in (prefix / f"share/doc/cudaguard/LICENSE.{licence}").read_text()
    assert "sourceware.org/elfutils" in (prefix / "share/doc/cudaguard/NOTICE").read_text()


def unpack(folder, into):
    [tarball] = folder.glob("*.tar.gz")
    succeed("tar", "-xzf", tarball, "-C", into)
    return into / "cudaguard"


def assert_pip_installs(folder, *arguments, **variables):
    environment = folder / "environment"
    succeed(sys.executable, "-m", "venv", "--without-pip", environment)
    before = {path for path in environment.rglob("*") if path.is_file()}
    pip = [sys.executable, "-m", "pip", "--python", environment / "bin/python", "--no-cache-dir"]
    succeed(*pip, "install", *arguments, **OFFLINE, **variables)
    assert (environment / "bin/cudaguard").read_bytes().startswith(b"\x7fELF")
    assert_works(environment, folder)
    succeed(*pip, "uninstall", "--yes", "cudaguard")
    assert {path for path in environment.rglob("*") if path.is_file()} == before


def test_install_to_an_awkward_path_and_uninstall(tmp_path):
    prefix = tmp_path / "my tools:1"
    (prefix / "bin").mkdir(parents=True)
    (prefix / "bin/other").touch()
    succeed("make", *REUSING_BUILD, "install", f"PREFIX={prefix}")
    assert_works(prefix, tmp_path)
    succeed("make", "uninstall", f"PREFIX={prefix}")
    assert [path.name for path in prefix.rglob("*") if not path.is_dir()] == ["other"]


def test_a_moved_installation_works_through_a_link(installation, tmp_path):
    (tmp_path / "link").symlink_to(installation / "bin/cudaguard")
    assert_exits(Command(tmp_path / "link", tmp_path).run("crash()"), 86)


@pytest.fixture
def build_copy(tmp_path):
    """So that what is packed does not land in the real build folder."""
    unneeded = shutil.ignore_patterns("release", "dist", "fake", "rules-tested", "demo")
    return shutil.copytree(BUILD, tmp_path / "build", ignore=unneeded)


def test_dist_without_micromamba_says_which_glibc(build_copy, tmp_path):
    said = succeed("make", *REUSING_BUILD, "dist", f"BUILD={build_copy}")
    assert re.search(r"-glibc(2\.\d+)\.tar\.gz needs glibc \1 or later", said)
    assert_works(unpack(build_copy / "dist", tmp_path), tmp_path)


@pytest.mark.parametrize("target, library", [("dist", "cJSON"), ("wheel", "elfutils")])
def test_nothing_is_shipped_without_its_notice(build_copy, target, library):
    (build_copy / f"notices/LICENSE.{library}").unlink()
    command = ["make", *REUSING_BUILD, target, f"BUILD={build_copy}"]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert result.returncode and f"licence notice of {library}" in result.stderr


def test_a_build_for_a_later_glibc_is_refused():
    command = ["scripts/glibc-needed.sh", BUILD, "2.5"]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 1 and "libcudaguard.so needs glibc 2." in result.stderr


def test_pip_installs_the_folder(tmp_path):
    assert_pip_installs(tmp_path, ROOT)


def test_pip_installs_a_git_url_of_the_source_distribution(tmp_path):
    packing = f"import hatchling.build as b; print(b.build_sdist({str(tmp_path)!r}))"
    backend = ":".join(map(str, ROOT.glob(".cache/backend/*.whl")))
    archive = succeed(sys.executable, "-c", packing, PYTHONPATH=backend).strip()
    succeed("tar", "-xzf", tmp_path / archive, "-C", tmp_path)
    repository = tmp_path / archive.removesuffix(".tar.gz")
    git = ["git", "-C", repository, "-c", "user.name=Test", "-c", "user.email=test@example.org"]
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "--message=All"]):
        succeed(*git, *step)
    assert_pip_installs(tmp_path, f"git+{repository.as_uri()}", CFLAGS="-O0")


@pytest.mark.skipif(not (KIT / "complete").exists(), reason="needs micromamba and `make test`")
def test_the_release_runs_on_glibc_2_28(tmp_path):
    build = tmp_path / "build"
    said = succeed(
        "make",
        "dist",
        "wheel",
        f"BUILD={build}",
        "CFLAGS=-O0",
        f"PYTHON={sys.executable}",
        **OFFLINE,
    )
    assert said.count("needs glibc 2.28 or later") == 2
    [wheel] = build.glob("dist/cudaguard-*-py3-none-manylinux_2_28_*.whl")
    (tmp_path / "pip").mkdir()
    assert_pip_installs(tmp_path / "pip", wheel)

    prefix = unpack(build / "dist", tmp_path)
    old = KIT / "sysroot/lib64"
    on_old_glibc = [old / "ld-2.28.so", "--inhibit-cache", "--library-path", f"{old}:{tmp_path}"]
    assert "mem-overrun" in succeed(*on_old_glibc, prefix / "bin/cudaguard", "rules")

    sysroot = f"SYSROOT={KIT}/sysroot"
    succeed(
        "make",
        f"{build}/release/fake/libcuda.so.1",
        f"BUILD={build}/release",
        sysroot,
        "CFLAGS=-O0",
    )
    driver = shutil.copy(build / "release/fake/libcuda.so.1", tmp_path)
    startup = KIT / "sysroot/usr/lib64"
    flags = [f"--sysroot={KIT}/sysroot", f"-B{startup}", "-Wl,--allow-shlib-undefined", "-Ishim"]
    program = tmp_path / "bad_store"
    succeed("cc", *flags, '-DKERNEL="fake_store"', "-o", program, "tests/demo/bad_store.c", driver)
    result = Command(prefix / "bin/cudaguard", tmp_path)("run", "--", *on_old_glibc, program)
    assert_exits(result, 86)
    assert "libunwind" not in str(result.trace["cudaguard"]["limits"])
    modules = {frame["module"] for frame in result.culprit["native_stack"]}
    assert any("sysroot/lib64/libc" in module for module in modules), modules
