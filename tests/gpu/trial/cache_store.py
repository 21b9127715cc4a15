import torch
import triton
import triton.language as tl

NO_SLOT = 2**24 - 1


@triton.jit
def store_keys(keys, cache, slots, WIDTH: tl.constexpr):
    token = tl.program_id(0)
    columns = tl.arange(0, WIDTH)
    slot = tl.load(slots + token)
    tl.store(cache + slot * WIDTH + columns, tl.load(keys + token * WIDTH + columns))


cache = torch.zeros(4096, 512, device="cuda")
for step, tokens in enumerate([8, 8, 8, 8, 6]):
    slots = torch.full((8,), NO_SLOT, device="cuda")
    slots[:tokens] = torch.arange(tokens, device="cuda") + 8 * step
    store_keys[(8,)](torch.randn(8, 512, device="cuda"), cache, slots, 512)
torch.cuda.synchronize()
