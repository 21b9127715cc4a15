import json
import sys
import textwrap

import pytest

from support.programs import run_python, with_helper

# Asks the questions of questions.json, and leaves the answers in answers.json.
QUESTIONER = """
import json, os, struct
source = os.fdopen(3, "rb")
def receive():
    return json.loads(source.read(*struct.unpack("Q", source.read(8))) or "null")
def ask(question):
    text = json.dumps(question).encode()
    os.write(3, struct.pack("Q", len(text)) + text)
    return receive()
receive(), receive()
answers = [ask(question) for question in json.load(open(folder + "/questions.json"))]
if any(answers):
    json.dump(answers, open(folder + "/answers.json", "w"))
"""

PRELUDE = """
import json, struct
from modes.prelude import *
def touch(name, *addresses, **where):
    function = kernel(f"{name}_fake_shaped_0" + "_8" * len(addresses))
    assert launch(function, "P" * len(addresses), *addresses, **where) == 0
def ask(address=0, size=2**64 - 1, *more):
    questions = [{"ask": "uses", "address": hex(address), "size": hex(size)}, *more]
    with open("questions.json", "w") as file:
        json.dump(questions, file)
"""


@pytest.fixture
def answers(tmp_path):
    """Runs a program that calls ask() and then faults, with a questioner in the helper's place."""

    def run(source, env=None, **options):
        script = tmp_path / "questioner.py"
        script.write_text(f"folder = {str(tmp_path)!r}{QUESTIONER}")
        env = with_helper(tmp_path, f"exec {sys.executable} -S {script}") | (env or {})
        ran = run_python(tmp_path, PRELUDE + textwrap.dedent(source), env=env, **options)
        assert (tmp_path / "answers.json").exists(), ran.explain("no question was asked")
        return json.loads((tmp_path / "answers.json").read_text())

    return run
