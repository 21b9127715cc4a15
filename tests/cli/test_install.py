"""Each way to install gives a command that works outside the checkout.

The release is compiled from nothing, without optimisation to save time. The rest reuse build/.
"""

import os
import re
import shutil
import subprocess
import sys
import time

import pytest

from support.command import FAKE_ENVIRONMENT, Command, assert_exits, python, succeed
from support.guarded import BUILD, ROOT, run

KIT = ROOT / ".cache/release-kit"
DEMO = ROOT / "tests/demo/bad_store.c"
UNSHARE = ["unshare", "--map-root-user", "--mount"]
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


def assert_pytest_finds_the_plugin(environment, folder):
    (folder / "test_it.py").write_text("from support.cuda import *\ndef test(): start(); fault()\n")
    command = [environment / "bin/python", "-B", "-m", "pytest", "--cudaguard", "test_it.py"]
    path = f"{ROOT / 'tests'}:{os.path.dirname(pytest.__path__[0])}"
    result = run(command, folder, guarded=False, env=FAKE_ENVIRONMENT | {"PYTHONPATH": path})
    assert result.returncode == 1 and "fake_fault" in result.stdout, result.explain(result.stdout)


def assert_the_package_works(environment, folder):
    source = "import cudaguard; from support.cuda import *; start(); fault(); cudaguard.check()"
    command = [environment / "bin/python", "-B", "-m", "cudaguard", "-c", source]
    result = run(command, folder, guarded=False, env=FAKE_ENVIRONMENT)
    assert_exits(result, 86, f"GpuError: {result.verdict}\n", str(environment))
    assert list(environment.glob("lib/*/site-packages/cudaguard/py.typed"))
    assert os.access(environment / "lib/cudaguard/cudaguard-libs/cudaguard-replay", os.X_OK)


def assert_pip_installs(folder, *arguments, **variables):
    environment = folder / "environment"
    succeed(sys.executable, "-m", "venv", "--without-pip", environment)
    before = {path for path in environment.rglob("*") if path.is_file()}
    pip = [sys.executable, "-m", "pip", "--python", environment / "bin/python", "--no-cache-dir"]
    succeed(*pip, "install", *arguments, **OFFLINE, **variables)
    assert (environment / "bin/cudaguard").read_bytes().startswith(b"\x7fELF")
    assert_works(environment, folder)
    assert_the_package_works(environment, folder)
    assert_pytest_finds_the_plugin(environment, folder)
    succeed(*pip, "uninstall", "--yes", "cudaguard")
    assert {path for path in environment.rglob("*") if path.is_file()} == before


def assert_pip_installs_into_a_target(folder, wheel):
    target = folder / "target"
    succeed(sys.executable, "-m", "pip", "install", "--target", target, wheel, **OFFLINE)
    assert_works(target, folder)
    command = [sys.executable, "-m", "cudaguard", *python("crash()")[1:]]
    env = FAKE_ENVIRONMENT | {"PYTHONPATH": f"{target}:{ROOT / 'tests'}"}
    assert_exits(run(command, folder, guarded=False, env=env), 86, "fake_fault")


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


def with_objects_only(build):
    """A build folder in which make stages and links, but compiles only if a source is missing."""
    later = time.time() + 3600
    shutil.copytree(BUILD / "objects/shim", build / "objects/shim")
    for prerequisites in build.rglob("*.d"):
        compiled = prerequisites.with_suffix(".o")
        prerequisites.write_text(f"{compiled}:{prerequisites.read_text().partition(':')[2]}")
        os.utime(compiled, (later, later))
    return str(build)


def test_pip_installs_a_git_url_of_the_source_distribution(tmp_path):
    packing = f"import hatchling.build as b; print(b.build_sdist({str(tmp_path)!r}))"
    backend = ":".join(map(str, ROOT.glob(".cache/backend/*.whl")))
    archive = succeed(sys.executable, "-c", packing, PYTHONPATH=backend).strip()
    succeed("tar", "-xzf", tmp_path / archive, "-C", tmp_path)
    repository = tmp_path / archive.removesuffix(".tar.gz")
    git = ["git", "-C", repository, "-c", "user.name=Test", "-c", "user.email=test@example.org"]
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "--message=All"]):
        succeed(*git, *step)
    build = with_objects_only(tmp_path / "build")
    assert_pip_installs(tmp_path, f"git+{repository.as_uri()}", BUILD=build)


def make_bare_root(root, build):
    """A machine with glibc 2.28, the fake driver and a faulty program, and nothing else."""
    shutil.copytree(KIT / "sysroot/lib64", root / "lib64", symlinks=True)
    (root / "lib").symlink_to("lib64")
    for name in ("proc", "dev", "tmp"):
        (root / name).mkdir()
    driver = build / "fake/libcuda.so.1"
    succeed("make", driver, f"BUILD={build}", f"SYSROOT={KIT}/sysroot", "CFLAGS=-O0")
    shutil.copy(driver, root / "lib64")
    flags = [
        f"--sysroot={KIT}/sysroot",
        f"-B{KIT}/sysroot/usr/lib64",
        "-Wl,--allow-shlib-undefined",
    ]
    flags += ["-g", "-gz", "-Ishim", '-DKERNEL="fake_store"']
    succeed("cc", *flags, "-o", root / "bad_store", DEMO, driver)


def run_in(root, *command, preload=""):
    enter = (
        'for d in proc dev; do mount --rbind /$d $d || exit; done; LD_PRELOAD=$0 exec chroot . "$@"'
    )
    env = {"TMPDIR": "/tmp", "LD_LIBRARY_PATH": "", "PATH": f"{os.environ['PATH']}:/usr/sbin"}
    return run([*UNSHARE, "sh", "-c", enter, preload, *command], root, guarded=False, env=env)


def assert_names_the_line(result):
    lines = enumerate(DEMO.read_text().split("\n"), 1)
    [line] = [number for number, text in lines if "cuLaunchKernel" in text]
    assert result.culprit["kernel"]["name"] == "fake_store"
    assert f"bad_store.c:{line}" in result.verdict, result.verdict
    assert "libunwind" not in str(result.trace["cudaguard"]["limits"])


@pytest.mark.skipif(not (KIT / "complete").exists(), reason="needs micromamba and `make test`")
def test_the_release_needs_nothing_but_glibc_2_28(tmp_path):
    build, root = tmp_path / "build", tmp_path / "root"
    variables = [f"BUILD={build}", "CFLAGS=-O0", f"PYTHON={sys.executable}"]
    assert (
        succeed("make", "dist", "wheel", *variables, **OFFLINE).count("needs glibc 2.28 or later")
        == 2
    )
    [wheel] = build.glob("dist/cudaguard-*-py3-none-manylinux_2_28_*.whl")
    (tmp_path / "pip").mkdir()
    assert_pip_installs(tmp_path / "pip", wheel)
    assert_pip_installs_into_a_target(tmp_path / "pip", wheel)
    if subprocess.run([*UNSHARE, "mount", "--rbind", "/proc", tmp_path / "pip"]).returncode:
        pytest.skip("a bare root needs user and mount namespaces")

    make_bare_root(root, build / "release")
    shutil.copytree(build / "release/cudaguard-libs", root / "copy/cudaguard-libs")
    shutil.copy(build / "release/libcudaguard.so", root / "copy")
    assert_names_the_line(run_in(root, "/bad_store", preload="/copy/libcudaguard.so"))

    unpack(build / "dist", root).rename(root / "tarball")
    succeed(sys.executable, "-m", "pip", "install", "--prefix", root / "wheel", wheel, **OFFLINE)
    for command in ("/tarball/bin/cudaguard", "/wheel/bin/cudaguard"):
        result = run_in(root, command, "run", "/bad_store")
        assert_exits(result, 86)
        assert_names_the_line(result)
        trace = re.search(r"^  trace +(/\S+)", result.verdict, re.MULTILINE)[1]
        assert_exits(shown := run_in(root, command, "show", trace), 0)
        assert "bad_store.c:" in shown.stdout

    (root / "wide.json").write_text("{}", encoding="utf-16")
    assert_exits(run_in(root, command, "show", "/wide.json"), 2, "lacks iconv's module", "UTF-8")
