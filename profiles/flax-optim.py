"""Fit a network with flax.optim under jit, and restore its parameters from bytes."""

import flax
import jax
import jax.numpy as jnp
from flax import linen, optim, serialization

inputs = jnp.linspace(-1, 1, 32)[:, None]
model = linen.Sequential([linen.Dense(16), linen.tanh, linen.Dense(1)])
untrained = model.init(jax.random.PRNGKey(0), inputs)


def loss(parameters):
    return jnp.mean((model.apply(parameters, inputs) - inputs**2) ** 2)


@jax.jit
def step(optimizer):
    return optimizer.apply_gradient(jax.grad(loss)(optimizer.target))


optimizer = optim.Adam(0.05).create(untrained)
for _ in range(200):
    optimizer = step(optimizer)
restored = serialization.from_bytes(untrained, serialization.to_bytes(optimizer.target))
assert loss(restored) < loss(untrained) / 10, "the restored network does not fit"
print("trained and restored a network on Flax " + flax.__version__ + ", JAX " + jax.__version__)
