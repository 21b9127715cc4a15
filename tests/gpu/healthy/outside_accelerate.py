"""An Accelerate training loop in fp16, with loss scaling and gradient accumulation."""

import torch
from accelerate import Accelerator
from outside import parse_options, run_cases
from outside_torch import classifier, image_batches, to_array
from reproducible import make_deterministic


def train():
    make_deterministic()
    on_cpu = options.device == "cpu"
    accelerator = Accelerator(cpu=on_cpu, mixed_precision="fp16", gradient_accumulation_steps=2)
    assert accelerator.device.type == options.device
    model = classifier()
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-3)
    model, optimizer, batches = accelerator.prepare(model, optimizer, image_batches())

    losses = []
    for _ in range(4):
        for images, labels in batches:
            with accelerator.accumulate(model):
                loss = torch.nn.functional.cross_entropy(model(images), labels)
                accelerator.backward(loss)
                if accelerator.sync_gradients:
                    accelerator.clip_grad_norm_(model.parameters(), 1)
                optimizer.step()
                optimizer.zero_grad()
            losses.append(loss.detach())
    yield from map(to_array, [*losses, *model.state_dict().values()])


options = parse_options()
run_cases(options, {"fp16": train})
