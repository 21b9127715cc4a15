import torch

keys = torch.zeros(2, 48, 64, device="cuda")
position = torch.zeros(1, dtype=torch.long, device="cuda")
hidden = torch.randn(2, 1, 64, device="cuda")


def decode_step():
    keys.index_copy_(1, position, hidden.tanh())
    position.add_(1)


graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    decode_step()
for _request in range(3):
    keys.zero_()
    for _ in range(20):
        graph.replay()
    print(keys.sum().item())
