import torch

head = torch.nn.Linear(64, 80).cuda().requires_grad_(False)


@torch.compile(mode="reduce-overhead")
def sequence_score(hidden, labels):
    scores = head(hidden).log_softmax(-1)
    chosen = scores.gather(-1, labels.unsqueeze(-1)).squeeze(-1)
    return (chosen * (labels != -100)).sum(-1)


for step in range(10):
    labels = torch.randint(80, (4, 16), device="cuda")
    if step == 7:
        labels[2, 13:] = -100
    hidden = torch.randn(4, 16, 64, device="cuda")
    print(sequence_score(hidden, labels).sum().item())
