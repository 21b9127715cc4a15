"""Hints about buffers, where a framework's pool is involved."""

import pytest

from support.explain import buffer, explain, facts, launch


def hints_of(room, **members):
    return explain(facts(launch("k", buffer(0, 0x7F0000000200, room, **members)))).all("hint")


def test_the_tensors_block_counts_rather_than_its_segment():
    assert hints_of(8 << 30, block={"bytes_to_end": 4096}) == []
    (message,) = hints_of(8 << 30, offset="0x200", block={"bytes_to_end": 3 << 30})
    assert message.startswith("argument 0 spans 3.0 GiB")


@pytest.mark.parametrize(
    ("module", "verbs"),
    [("/jax/xla_cuda_plugin.so", []), ("/cupy/cuda/memory.so", ["may"]), ("/bin/train", ["spans"])],
)
def test_the_first_array_of_a_pool_need_not_span_it(module, verbs):
    hints = hints_of(60 << 30, allocation={"native_stack": [{"module": module}]})
    assert [message.split()[2] for message in hints] == verbs
