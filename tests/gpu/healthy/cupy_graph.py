"""CuPy captures in the strictest mode, counting on a warm-up to have filled its pool."""

import cupy


def step():
    total[...] += (values * 2 + 1) * values


with cupy.cuda.Stream(non_blocking=True) as stream:
    values, total = cupy.arange(1000.0), cupy.zeros(1000)
    step()
    stream.begin_capture(cupy.cuda.runtime.streamCaptureModeGlobal)
    step()
    graph = stream.end_capture()
    for _ in range(3):
        graph.launch()
    print(total.sum().item())
