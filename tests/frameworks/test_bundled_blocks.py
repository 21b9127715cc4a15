"""A bundle saves tensors' blocks, and not their pool's segment."""

from support.bundles import unpack
from support.guarded import needs_helper


def test_a_parameter_leads_to_the_rest_of_its_block_and_no_further(with_pool):
    needs_helper()
    source = """
        first, last, _ = tensor(4096), tensor(4096), tensor(4096)
        print(first, last)
        launch(kernel("fake_shaped_700_8_8_8"), "QQQ", first, last + 1024, 0)
    """
    run = with_pool(source, bundle=1)
    first, last = map(int, run.stdout.split())
    blocks = unpack(run.trace["culprit"]["bundle"]["path"])["blocks"]

    owned = {b["param"]: (int(b["address"], 16), b["size"]) for b in blocks if "param" in b}
    assert (owned[0], owned[1]) == ((first, 4096), (last + 1024, 3072))
    assert sum(block["size"] for block in blocks) < 64 << 10
