"""A Pallas kernel reads a row that is far outside its table."""

import jax
import jax.numpy as jnp
from jax.experimental import pallas
from jax.experimental.pallas import triton


def take_row(table, row, out):
    index = row[0]
    out[...] = table[index, :]  # ACCESS


@jax.jit
def first_of_row(table, row):
    shape = jax.ShapeDtypeStruct((64,), jnp.float32)
    take = pallas.pallas_call(take_row, out_shape=shape, compiler_params=triton.CompilerParams())
    return take(table, row)[0]


for row in 1, 30_000_000:
    print(first_of_row(jnp.ones((16, 64)), jnp.array([row])))
