"""What the outside_*.py programs that use PyTorch share."""

import torch
from torch import nn

# NumPy lacks these. Widening loses no bit.
WIDER = {torch.bfloat16: torch.float32, torch.complex32: torch.complex64}


def to_array(tensor):
    dense = tensor.detach().cpu().to_dense()
    return dense.to(WIDER.get(dense.dtype, dense.dtype)).numpy(force=True)


def classifier():
    return nn.Sequential(
        nn.Conv2d(3, 16, 3, padding=1),
        nn.BatchNorm2d(16),
        nn.ReLU(),
        nn.Conv2d(16, 32, 3, stride=2, padding=1),
        nn.Flatten(2),
        nn.TransformerEncoderLayer(64, 2, 128, batch_first=True),
        nn.Flatten(),
        nn.Linear(32 * 64, 10),
    )


def image_batches():
    """The last batch is short, so that shapes change."""
    data = torch.utils.data.TensorDataset(torch.randn(70, 3, 16, 16), torch.randint(10, (70,)))
    return torch.utils.data.DataLoader(data, batch_size=16, shuffle=True, pin_memory=True)
