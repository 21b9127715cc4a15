import textwrap

import pytest

from support.programs import run_python


@pytest.fixture
def fenced(tmp_path):
    """Runs Python source with fences on, and with prelude.py imported."""

    def run(source, *args, **options):
        source = "from fence.prelude import *\n" + textwrap.dedent(source)
        return run_python(tmp_path, source, *args, **{"fence": 1, **options})

    return run
