"""A tensor is sent to another process, which changes it in place."""

import torch
import torch.multiprocessing


def double(queue):
    tensor = queue.get()
    print(tensor.mul_(2).sum().item(), flush=True)


if __name__ == "__main__":
    context = torch.multiprocessing.get_context("spawn")
    queue = context.SimpleQueue()
    worker = context.Process(target=double, args=(queue,))
    worker.start()
    values = torch.arange(1000.0, device="cuda")
    queue.put(values[100:])
    worker.join()
    print(worker.exitcode, values.sum().item())
    assert worker.exitcode == 0
