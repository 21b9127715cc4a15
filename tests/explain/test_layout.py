"""The heading, the labels, and what gives way so that a verdict keeps to 14 lines."""

import pytest

from support.explain import Process, buffer, explain, facts, launch

FINDING = {"rule": "r", "severity": "warning", "message": "word " * 50, "last_seq": 10}


def explained(call, **culprit):
    trace = facts(call)
    trace["culprit"] = {"certainty": "exact", "calls": [call], **culprit}
    return trace


def test_the_heading_says_what_is_known():
    assert explain(facts(launch("k"), access={"kind": "read"})).text.startswith(
        "cudaguard: illegal read (CUDA error 700) on GPU 0\n"
    )
    value = {"subject": "id", "bound": 9, "count": 1, "items": [{"position": [0], "value": 9}]}
    trace = explained(launch("k"), cause={"value": value}) | {"error": {"code": 710}}
    assert explain(trace).text.startswith("cudaguard: index out of range: device-side assert (")


def test_labels_are_shown_as_text():
    rows = explain(facts(launch("k", labels={"test": "t.py::test_a[\x1b]", "step": "37"})))
    assert rows["during"] == r"test t.py::test_a[\x1b], step 37"


@pytest.mark.parametrize(
    ("repeats", "said"),
    [
        ({"count": 111}, "the 112th {}; the 111 before passed"),
        ({"count": 2, "unfinished": 1}, "the 3rd {}"),
        ({"count": 20, "at_least": True}, "at least the 21st {}"),
        (
            {"count": 1, "all_compared": True},
            "the 2nd {}; the first passed, and no change is seen in the grid, scalars or sizes",
        ),
        ({"count": 0, "at_least": True}, None),
    ],
)
def test_a_count_claims_no_more_than_is_known(repeats, said):
    rows = explain(explained(launch("k"), repeats=repeats)).all("when")
    assert rows == ([said.format("time that this line launched this kernel")] if said else [])


def test_the_least_gives_way():
    buffers = [buffer(i, 0x7000_0000 + (i << 20), 64) for i in range(4)]
    buffers[3]["memory"] = "freed"
    trace = explained(launch("k", *buffers, labels={"test": "t"}), repeats={"count": 5})
    trace |= {"findings": [FINDING] * 2, "earlier_errors": [launch("e", status="FAILED")]}
    rows = explain(trace)
    assert len(rows.text.splitlines()) == 14
    assert [row["label"] for row in rows.rows[1:]] == [
        *("launched at", "when", "during", "caused by", "argument 3", "argument 0"),
        *("warning", "warning", "trace"),
    ]


@pytest.mark.parametrize(("line", "count"), [(7, 0), (8, 1)])
def test_a_wait_on_the_guilty_line_is_not_called_innocent(line, count):
    trace = facts(launch("k", line=7), noticed_by=launch("other", seq=11, line=line))
    assert len(explain(trace).all("noticed by")) == count


@pytest.mark.parametrize(("size", "is_told"), [(5 << 20, False), (6 << 20, True)])
def test_a_pools_slack_is_no_change_of_size(size, is_told):
    def tensor(size):
        return buffer(0, 0x7000_0000, 20 << 20, block={"size": size, "offset": "0x0"})

    last = launch("k", tensor(0), seq=5, times=1)
    last["kernel"]["handle"] = "0x1"
    answers = {"repeats": lambda _: {"now": last, "earlier": [last]}}
    answers["memory"] = lambda _: tensor(4 << 20)
    row = explain(facts(launch("k", tensor(size))), Process(answers=answers))["when"]
    assert row.endswith("6291456 bytes (was 4194304)" if is_told else "the first passed")


@pytest.mark.parametrize(("now", "end"), [(30, "the first passed"), (2.5, "2.5 (was 30)")])
def test_a_float_of_a_kernel_without_a_signature_is_compared_as_one(now, end):
    last = launch("k", params=[{"index": 0, "size": 4, "value": 0x41F00000}], seq=5, times=1)
    last["kernel"]["handle"] = "0x1"
    call = launch("k", params=[{"index": 0, "size": 4, "value": now, "type": "float"}])
    answers = {"repeats": lambda _: {"now": last, "earlier": [last]}}
    assert explain(facts(call), Process(answers=answers))["when"].endswith(end)
