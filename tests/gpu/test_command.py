"""A new user's path: doctor, run, and a report to post."""

import re

from gpu.programs import FAULTS
from support.command import assert_exits, closing_line, junit_failures
from support.guarded import BUILD, marked_line
from support.programs import with_helper
from support.traces import verdict_rows

CUDAGUARD = BUILD / "cudaguard"
HEALTHY = "import torch; x = torch.ones(64, 64, device='cuda'); print((x @ x).sum().item())"


def test_doctor_finds_the_gpu(programs):
    result = programs.run([CUDAGUARD, "doctor"], guarded=False)
    assert result.returncode == 0, result.explain(result.stdout)
    for row in ("ok +preload", "ok +GPU +0: ", "ok +launches"):
        assert re.search(f"^{row}", result.stdout, re.MULTILINE), result.stdout


def test_a_healthy_script_ends_with_what_was_guarded(programs):
    command = [*programs.python("-c", "torch"), HEALTHY]
    result = programs.run([CUDAGUARD, "run", "--require-cuda", "--", *command], guarded=False)
    assert_exits(result, 0)
    assert not result.traces
    line = (
        r"cudaguard: guarded 1 process, [1-9]\d* launches, [1-9]\d* calls? checked; no GPU errors"
    )
    assert re.fullmatch(line, closing_line(result)), result.explain("wrong closing line")


def test_a_faulty_script_gives_86_and_reports_that_name_the_line(programs, tmp_path):
    source = FAULTS / "index_assert.py"
    place = f"{source.name}:{marked_line(source)}"
    junit, traces = tmp_path / "result.xml", tmp_path / "traces"
    options = ["--junit", junit, "--dir", traces]
    command = [CUDAGUARD, "run", *options, "--", *programs.python(source, "torch")]
    assert_exits(programs.run(command, guarded=False), 86, "FAILED: errors in 1 process")
    assert place in junit_failures(junit)[0].text

    for form in ("--markdown", "--html"):
        report = programs.run([CUDAGUARD, "show", form, traces], guarded=False)
        assert_exits(report, 0)
        assert place in report.stdout, report.stdout[:3000]


def test_without_the_helper_the_line_is_named_and_show_explains_the_trace(programs, tmp_path):
    source = FAULTS / "index_assert.py"
    preload = f"LD_PRELOAD={with_helper(tmp_path, None)['LD_PRELOAD']}"
    command = ["env", preload, *programs.python(source, "torch")]
    run = programs.run(command, guarded=False, dir=tmp_path / "traces")
    assert "index_elementwise_kernel" in verdict_rows(run, "kernel")[0]
    assert verdict_rows(run, "python") == [f"{source}:{marked_line(source)} in <module>"]
    assert "is missing" in verdict_rows(run, "note")[0]

    report = programs.run([CUDAGUARD, "show", tmp_path / "traces"], guarded=False)
    assert f"{source.name}:{marked_line(source)}" in report.stdout, report.stdout[:3000]
