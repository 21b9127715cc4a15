"""A token id beyond the vocabulary reaches a model of transformers, in a longer sixth batch."""

import torch
from transformers import GPT2Config, GPT2Model

model = GPT2Model(GPT2Config(vocab_size=100, n_embd=32, n_layer=1, n_head=2)).cuda()
for step in range(6):
    ids = torch.ones(4, 40 if step == 5 else 32, dtype=torch.long)
    ids[2, 7] = 100 if step == 5 else 0
    model(ids.cuda()).last_hidden_state.sum().backward()  # GUILTY
torch.cuda.synchronize()
