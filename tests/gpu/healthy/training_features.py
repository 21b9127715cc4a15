"""Ways of training that take tensors' storage apart, or hold on to its address."""

import io

import torch
from reproducible import make_deterministic, print_digest
from torch import distributed, nn
from torch.distributed.fsdp import fully_shard
from torch.utils.checkpoint import checkpoint

make_deterministic()
torch.cuda.set_device(0)
distributed.init_process_group("nccl", store=distributed.HashStore(), rank=0, world_size=1)


def network():
    return nn.Sequential(nn.Linear(50, 70), nn.GELU(), nn.Linear(70, 50)).cuda()


def batch():
    return torch.randn(9, 50).pin_memory().cuda(non_blocking=True)


def train(model, forward=None):
    optimizer = torch.optim.AdamW(model.parameters())
    for _ in range(3):
        optimizer.zero_grad()
        loss = (forward or model)(batch()).square().mean()
        loss.backward()
        optimizer.step()
    print(loss.item())


train(fully_shard(network()))
train(nn.parallel.DistributedDataParallel(network(), gradient_as_bucket_view=True))
train(torch.cuda.make_graphed_callables(network(), (batch(),)))

model = network()
torch.cuda.memory._record_memory_history()
train(model, lambda inputs: checkpoint(model, inputs, use_reentrant=False))
torch.cuda.memory._snapshot()
with torch.autograd.graph.save_on_cpu(pin_memory=True):
    train(model)

file = io.BytesIO()
torch.save(model.state_dict(), file)
file.seek(0)
print_digest(*(torch.from_dlpack(tensor) for tensor in torch.load(file).values()))
distributed.destroy_process_group()
