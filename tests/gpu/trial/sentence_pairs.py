import torch
from transformers import RobertaConfig, RobertaModel


def encode(first, second):
    ids = torch.tensor([first + second])
    segments = torch.tensor([[0] * len(first) + [1] * len(second)])
    return {"input_ids": ids, "token_type_ids": segments}


config = RobertaConfig(
    vocab_size=500, hidden_size=64, num_hidden_layers=2, num_attention_heads=2, type_vocab_size=1
)
model = RobertaModel(config).cuda().eval()
for second in [], [], [40, 41, 2]:
    batch = {name: value.cuda() for name, value in encode([0, 17, 18, 2], second).items()}
    print(model(**batch).pooler_output.norm().item())
