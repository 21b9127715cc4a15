import torch
from transformers import T5Config, T5ForConditionalGeneration

config = T5Config(vocab_size=500, d_model=64, d_ff=128, num_layers=2, num_heads=2)
model = T5ForConditionalGeneration(config).cuda()
source = torch.randint(2, 500, (4, 24), device="cuda")
target = torch.randint(2, 500, (4, 12), device="cuda")
target[1, 9:] = 0
labels = target.masked_fill(target == 0, -100)
shifted = torch.cat([torch.zeros_like(labels[:, :1]), labels[:, :-1]], dim=1)
print(model(input_ids=source, decoder_input_ids=shifted, labels=labels).loss.item())
