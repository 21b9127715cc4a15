import torch


class Rotary(torch.nn.Module):
    def __init__(self, length):
        super().__init__()
        angles = torch.outer(torch.arange(length), torch.rand(32))
        self.register_buffer("cos", angles.cos())
        self.register_buffer("sin", angles.sin())

    def forward(self, x, positions):
        return x * self.cos[positions] + x.flip(-1) * self.sin[positions]


rotary = torch.compile(Rotary(128).cuda())
positions = torch.tensor([20, 100, 57], device="cuda")
for _ in range(60):
    rotary(torch.randn(3, 32, device="cuda"), positions)
    positions += 1
torch.cuda.synchronize()
