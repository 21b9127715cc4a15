"""Training with JAX, Flax and Optax."""

import os

# Kernels that are chosen by timing would differ from one process to the next.
os.environ["XLA_FLAGS"] = "--xla_gpu_autotune_level=0 --xla_gpu_exclude_nondeterministic_ops=true"

import jax
import numpy
import optax
from flax import linen
from outside import parse_options, run_cases


class Classifier(linen.Module):
    @linen.compact
    def __call__(self, images):
        patches = linen.relu(linen.Conv(32, (3, 3), strides=2)(images)).reshape(len(images), -1, 32)
        patches += linen.MultiHeadDotProductAttention(2)(linen.LayerNorm()(patches))
        return linen.Dense(10)(patches.mean(1))


model, optimizer = Classifier(), optax.adamw(1e-3)


def loss_of(weights, images, labels):
    logits = model.apply(weights, images)
    return optax.softmax_cross_entropy(logits, jax.nn.one_hot(labels, 10)).mean()


@jax.jit
def step(weights, state, images, labels):
    loss, gradients = jax.value_and_grad(loss_of)(weights, images, labels)
    updates, state = optimizer.update(gradients, state, weights)
    return optax.apply_updates(weights, updates), state, loss


def train():
    generator = numpy.random.default_rng(0)

    def random(like):
        return generator.normal(0, 0.2, like.shape).astype(numpy.float32)

    images = jax.ShapeDtypeStruct((16, 16, 16, 3), numpy.float32)
    # Flax's own initialisers take longer to compile than all the rest.
    weights = jax.tree.map(random, jax.eval_shape(model.init, jax.random.key(0), images))
    state = jax.jit(optimizer.init)(weights)
    for _ in range(20):
        weights, state, loss = step(weights, state, random(images), generator.integers(10, size=16))
        yield loss
    yield from jax.tree.leaves(weights)


options = parse_options()
assert jax.default_backend() == ("gpu" if options.device == "cuda" else options.device)
run_cases(options, {"adamw": train})
