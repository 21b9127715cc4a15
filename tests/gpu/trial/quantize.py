import torch
import triton
import triton.language as tl


@triton.jit
def row_peak(weights, peaks, stride, WIDTH: tl.constexpr):
    row = tl.program_id(0)
    values = tl.load(weights + row * stride + tl.arange(0, WIDTH))
    tl.store(peaks + row, tl.max(tl.abs(values.to(tl.float32))))


def peaks_of(weights):
    peaks = torch.empty(len(weights), device="cuda")
    row_peak[(len(weights),)](weights, peaks, weights.stride(0), weights.shape[1])
    return peaks


for rows in 4096, 32_000, 280_000:
    print(peaks_of(torch.ones(rows, 8192, dtype=torch.int8, device="cuda")).max().item())
