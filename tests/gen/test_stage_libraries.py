"""scripts/stage-libraries.sh on a machine with neither the packages nor a network."""

import os
import subprocess

from support.guarded import ROOT


def test_says_what_to_install(tmp_path):
    offline = tmp_path / "bin" / "apt-get"
    offline.parent.mkdir()
    offline.write_text("#!/bin/sh\necho 'Temporary failure resolving' >&2\nexit 100\n")
    offline.chmod(0o755)
    result = subprocess.run(
        [ROOT / "scripts/stage-libraries.sh", tmp_path / "build"],
        env={"PATH": f"{offline.parent}:{os.environ['PATH']}", "SYSTEM_ROOT": tmp_path / "empty"},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 1
    assert "sudo apt-get install libunwind8 libcjson-dev libdw-dev libiberty-dev" in result.stderr
    assert not (tmp_path / "build/deps/unpacked").exists()
