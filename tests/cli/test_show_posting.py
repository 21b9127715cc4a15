"""What makes a report safe to post."""

import os
import re
import socket
import unicodedata

import pytest

from support.show import FORMATS, sample, save, show, with_every_name

PUBLIC = ["--markdown", "--html"]


@pytest.mark.parametrize("flags", FORMATS.values(), ids=FORMATS)
@pytest.mark.parametrize("kind", ["graph", "finding"])
def test_no_control_character_gets_through(tmp_path, flags, kind):
    odd = "\x1b[2J\x9b\r\n\u202e\x07"
    trace = with_every_name(sample(kind), lambda name: odd + name)
    paths = [save(trace, tmp_path, f"{odd}{n}.json") for n in (1, 2)]
    result = show(*flags, *paths, tmp_path / odd, status=2)
    output = result.stdout + result.stderr
    assert {c for c in output if unicodedata.category(c) in ("Cc", "Cf")} == {"\n"}
    assert "\\x1b[2J" in result.stdout


def outside_code_blocks(markdown):
    """By CommonMark's rules for a block that is opened with three backticks."""
    lines, is_inside = [], False
    for line in markdown.split("\n"):
        if re.fullmatch(r" {0,3}```+ *" if is_inside else "```text", line):
            is_inside = not is_inside
        elif not is_inside:
            lines.append(line)
    assert not is_inside
    return "\n".join(lines)


@pytest.mark.parametrize("name", ["```", "\n```\n@someone <img src=x> [a](b)", "</details>"])
def test_names_stay_inside_code_blocks(tmp_path, name):
    def markup(text):
        path = save(with_every_name(sample("graph"), lambda _: text), tmp_path)
        return outside_code_blocks(show("--markdown", path).stdout)

    assert markup(name) == markup("plain")


def test_markdown_fits_an_issue(tmp_path):
    trace = with_every_name(sample("graph"), lambda name: name + "\u4e00\x01" * 500)
    trace["findings"] *= 30
    trace["later_errors"] = trace["earlier_errors"] = trace["recent_calls"]
    trace["culprit"]["calls"][0]["python_stack"] *= 100
    trace["later_faults"] = [{"error": trace["error"], "culprit": trace["culprit"]}] * 4
    for job in range(10):
        trace["process"]["job"] = str(job)
        save(trace, tmp_path, f"cudaguard-{job}.json")
    report = show("--markdown", "--all-frames", tmp_path).stdout
    assert 30_000 < len(report.encode()) < 65_536
    assert "CUDA error 700" in report and "left out, for length" in report
    assert outside_code_blocks(report).count("</details>") == 7


@pytest.mark.parametrize("flag", PUBLIC)
@pytest.mark.parametrize(
    ("home", "env"),
    [
        ("/home/alice", {}),
        ("/global/homes/a/alice", {}),
        ("/nfs/people/alice", {"HOME": "/nfs/people/alice/", "USER": "alice"}),
    ],
)
def test_home_and_user_are_hidden(tmp_path, flag, home, env):
    trace = with_every_name(sample("graph"), lambda name: name.replace("/srv", home))
    trace["process"] |= {"host": "alice-laptop", "job": "alice_7"}
    trace["process"]["command"] += ["--out=/scratch/alice/run.json", "Alice.py", "malice.py"]
    paths = [save(trace, tmp_path, f"cudaguard-alice-laptop-{n}.json") for n in (1, 2)]
    report = show(flag, *paths, tmp_path / "alice.json", env=env, status=2).stdout
    assert not re.search(r"(?<!m)alice", report, re.IGNORECASE)
    assert "malice" in report and "program.py:7" in report
    assert "~/app" in report or home.startswith("/global")
    assert home in show(paths[0], env=env).stdout


def test_user_named_like_a_word_of_the_trace(tmp_path):
    report = show("--markdown", save(sample(), tmp_path), env={"USER": "exact"}).stdout
    assert "(exact)" in report


def test_stock_accounts_and_project_folders_spoil_no_names(tmp_path):
    trace = sample()
    trace["culprit"]["calls"][0]["python_stack"][0]["file"] = "/home/runner/users/model_runner.py"
    assert "~/users/model_runner.py:8" in show("--markdown", save(trace, tmp_path)).stdout


def quoting(folder, source, host, text="marker()"):
    (folder / source).write_text(text + "\n")
    os.utime(folder / source, (0, 0))
    trace = sample()
    trace["process"]["host"] = host
    trace["culprit"]["calls"][0]["python_stack"][0] |= {"file": str(folder / source), "line": 1}
    return save(trace, folder)


@pytest.mark.parametrize("flag", PUBLIC)
def test_a_strangers_trace_opens_no_file_unless_asked_and_then_only_source(tmp_path, flag):
    (tmp_path / "link.py").symlink_to("notes.txt")
    for source in ["model.py", "notes.txt", "link.py"]:
        path = quoting(tmp_path, source, socket.gethostname())
        assert "marker()" not in show(flag, path).stdout + show(path).stdout
        assert ("marker()" in show(flag, "--sources", path).stdout) == (source == "model.py")


@pytest.mark.parametrize(
    ("name", "line", "shown"),
    [
        ("a.py", 'train(token="sword fish", steps=3)', 'train(token="***", steps=3)'),
        ("a.py", "env['A_KEY'] = f'fish'; go('on')", "env['A_KEY'] = f'***'; go('on')"),
        ("a.py", 'connect("db", "hunter2", "a://b:c/d@e")', 'connect("db", "***", "***")'),
        ("a.py", r'get("Bearer a\"b")  # password: a b', 'get("Bearer ***")  # password: ***'),
        ("a.py", 'run("""--token fish""")', 'run("""--token ***""")'),
        ("a.cu", "go<<<1, 1>>>(key); // was hunter2", "go<<<1, 1>>>(key); // was ***"),
        ("a.py", 'attend(key=k, layout="bshd", n=n // blockSize128)  # token ids', None),
        ("a.py", 'einsum("bij,bjk->bik", cache["key"], batch["input_ids"]).to("cuda:0")', None),
    ],
)
def test_strings_and_comments_of_quoted_source_are_masked(tmp_path, name, line, shown):
    report = show("--sources", quoting(tmp_path, name, socket.gethostname(), line)).stdout
    assert f"  {shown or line}\n" in report


@pytest.mark.parametrize("flag", PUBLIC)
def test_what_an_older_release_left_in_the_command_is_not_posted(tmp_path, flag):
    trace = sample()
    trace["process"]["command"] += ["--db-pass=hunter2"]
    assert "--db-pass=***" in show(flag, save(trace, tmp_path)).stdout
