"""Where the elements of a PyTorch tensor, a CuPy array or a JAX array lie."""

from __future__ import annotations

from typing import Any

from shim.preload.frameworks.objects import is_a, loaded

TORCH_TENSOR = loaded("torch", "Tensor")
CUPY_ARRAY = loaded("cupy", "ndarray")
JAX_ARRAY = loaded("jax._src.array", "ArrayImpl")

Layout = dict[str, Any]


def layout(address: int, dtype: object, size: int, shape: Any, strides: Any) -> Layout:
    """Strides are in elements."""
    span = 1 + sum((count - 1) * stride for count, stride in zip(shape, strides))
    return {
        "address": address,
        "bytes": span * size if all(shape) and min(strides, default=0) >= 0 else 0,
        "dtype": str(dtype).rpartition(".")[2],
        "element_size": size,
        "shape": list(shape),
        "strides": list(strides),
    }


def torch_layout(tensor: Any) -> Layout | None:
    base = TORCH_TENSOR.__base__
    # A subclass that dispatches in Python has no memory of its own, and runs code for its sizes.
    if type(tensor).__torch_dispatch__ is not TORCH_TENSOR.__torch_dispatch__:
        return None
    dtype, size = base.dtype.__get__(tensor), base.element_size(tensor)
    return layout(base.data_ptr(tensor), dtype, size, base.size(tensor), base.stride(tensor))


def cupy_layout(array: Any) -> Layout:
    strides = [stride // array.itemsize for stride in array.strides]
    return layout(array.data.ptr, array.dtype, array.itemsize, array.shape, strides)


def jax_layout(array: Any) -> Layout:
    strides = [1] * len(array.shape)
    for at in reversed(range(1, len(strides))):
        strides[at - 1] = strides[at] * array.shape[at]
    address = array.unsafe_buffer_pointer()
    return layout(address, array.dtype, array.dtype.itemsize, array.shape, strides)


def layout_of(thing: object) -> Layout | None:
    try:
        if is_a(thing, TORCH_TENSOR):
            return torch_layout(thing)
        if type(thing) is CUPY_ARRAY:
            return cupy_layout(thing)
        return jax_layout(thing) if type(thing) is JAX_ARRAY else None
    except Exception:  # It is sparse, sharded or deleted.
        return None
