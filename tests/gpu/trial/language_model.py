import torch
from transformers import GPT2Config, GPT2LMHeadModel

config = GPT2Config(vocab_size=500, n_positions=64, n_embd=64, n_layer=2, n_head=2)
model = GPT2LMHeadModel(config).cuda()
optimizer = torch.optim.AdamW(model.parameters())
for length in [48] * 11 + [80]:
    batch = torch.randint(500, (4, length)).cuda()
    model(batch, labels=batch).loss.backward()
    optimizer.step()
    optimizer.zero_grad()
torch.cuda.synchronize()
