"""A transformer trains for 2,000 steps. Then a batch has a padding id that its Triton embedding
does not expect."""

import sys

import torch
import triton
import triton.language as tl
from torch import nn

STEPS, WORDS, WIDTH, PADDING = 2000, 1000, 128, 2**31 - 1


@triton.jit
def look_up(table, ids, output, width: tl.constexpr):
    token, columns = tl.program_id(0), tl.arange(0, width)
    row = tl.load(table + tl.load(ids + token) * width + columns)
    tl.store(output + token * width + columns, row)


with torch.device("cuda"):
    table = torch.randn(WORDS, WIDTH)
    model = nn.Sequential(
        nn.TransformerEncoderLayer(WIDTH, 4, 256, batch_first=True), nn.Linear(WIDTH, WORDS)
    )
optimizer = torch.optim.AdamW(model.parameters(), fused=True)

for step in range(STEPS + 1):
    batch = torch.randint(WORDS, (8, 64))
    labels = batch.roll(-1, 1).flatten().cuda()
    if step == STEPS and "--repaired" not in sys.argv:
        batch[5, 60] = PADDING
    ids = batch.cuda()  # WROTE
    embedded = torch.empty(*ids.shape, WIDTH, device="cuda")
    look_up[(ids.numel(),)](table, ids, embedded, width=WIDTH)  # GUILTY
    loss = nn.functional.cross_entropy(model(embedded).flatten(0, 1), labels)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    if step % 50 == 0:
        print(f"step {step}: loss {loss.item():.3f}")
