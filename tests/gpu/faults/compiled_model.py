"""A bad index in a compiled model. Arguments: the input that is bad, and torch.compile's mode."""

import sys

import torch
from torch import nn


class Embeddings(nn.Module):
    def __init__(self):
        super().__init__()
        self.words, self.kinds, self.places = (nn.Embedding(rows, 64) for rows in (1000, 32, 32))

    def forward(self, words, kinds, places):
        first = self.words(words)  # WORDS
        second = self.kinds(kinds)  # KINDS
        third = self.places(places)  # PLACES
        return first + third + second


class Classifier(nn.Module):
    def __init__(self):
        super().__init__()
        self.embeddings, self.head = Embeddings(), nn.Linear(64, 10)

    def forward(self, words, kinds, places, labels):
        scores = self.head(self.embeddings(words, kinds, places).mean(1))
        return nn.functional.cross_entropy(scores, labels)  # LABELS


bad_input, mode = sys.argv[1:3]
# PyTorch's cache would otherwise give this case another's code, which copies the static input.
torch.compiler.config.cache_key_tag = "static" if bad_input == "saved" else ""
model = torch.compile(Classifier().cuda(), mode=mode)
# A CUDA graph reads this one where it is, and not from a copy.
kept = torch.ones(8, 16, dtype=torch.long, device="cuda")
torch._dynamo.mark_static_address(kept)
for step in range(5):
    batch = {name: torch.ones(8, 16, dtype=torch.long) for name in ("words", "kinds", "places")}
    batch["labels"] = torch.ones(8, dtype=torch.long)
    if step == 4 and bad_input in batch:
        batch[bad_input].view(-1)[5] = 1234
    batch = {name: tensor.cuda() for name, tensor in batch.items()}
    if bad_input == "saved":
        batch["kinds"] = kept
    loss = model(**batch)  # CALL
    if step == 4 and bad_input == "saved":
        # Through .data, so that autograd does not notice.
        kept.data[0, 5] = 1234
    loss.backward()  # BACKWARD
    model.zero_grad()
torch.cuda.synchronize()
