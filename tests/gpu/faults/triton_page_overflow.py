"""A Triton kernel finds its page with a 32-bit product, which wraps from page 7,768 on."""

import torch
import triton
import triton.language as tl
from scaffold import REPAIRED, launch_innocent_kernels

PAGES, PAGE_SIZE, COUNT = 8192, 276_480, 128


@triton.jit(do_not_specialize=["page"])
def read_page(cache, output, page, page_size, count: tl.constexpr, wide: tl.constexpr):
    if wide:
        page = page.to(tl.int64)
    lanes = tl.arange(0, count)
    tl.store(output + lanes, tl.load(cache + page * page_size + lanes))


output = torch.empty(COUNT, dtype=torch.half, device="cuda")
cache = torch.empty(PAGES, PAGE_SIZE, dtype=torch.half, device="cuda")
# The wrapped offsets sweep 220 MiB, 4 GiB below the cache: more than all else that is allocated.
for page in range(7700, PAGES, 7):
    read_page[(1,)](cache, output, page, PAGE_SIZE, count=COUNT, wide=REPAIRED)  # GUILTY
    launch_innocent_kernels(10)
    torch.cuda.synchronize()
