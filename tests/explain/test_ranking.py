"""The order of candidates."""

from support.explain import Process, explain, facts, launch


def order(*calls, process=None):
    ranked = explain(facts(*calls), process).trace["culprit"]["calls"]
    return [call["kernel"]["name"] for call in ranked]


def test_stray_arguments_then_indices_then_the_rest_then_collectives():
    calls = [launch("ncclDevKernel"), launch("add"), launch("gather")]
    calls += [launch("wild", stray="outside"), launch("late", stray="freed")]
    assert order(*calls) == ["late", "wild", "gather", "add", "ncclDevKernel"]


def test_stale_padding_does_not_outrank_a_kernel_that_follows_indices():
    calls = (
        launch("add", seq=1),
        launch("padded", seq=2, stray="freed-field"),
        launch("gather", seq=3),
    )
    assert order(*calls) == ["gather", "padded", "add"]


def test_a_candidate_that_moves_up_is_asked_for_in_full():
    calls = [launch("add", seq=seq) for seq in range(40)] + [launch("gather", seq=40)]
    del calls[40]["buffers"]
    process = Process(answers={"suspect": lambda asked: launch(f"gather {asked['index']}")})
    assert order(*calls, process=process)[0] == "gather 40"
    assert order(*calls)[0] == "gather"
