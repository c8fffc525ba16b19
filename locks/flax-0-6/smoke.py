"""Fit a network with Optax under jit, and restore its parameters from a checkpoint."""

import tempfile

import flax
import jax
import jax.numpy as jnp
import optax
from flax import linen
from flax.training import checkpoints, train_state

inputs = jnp.linspace(-1, 1, 32)[:, None]
model = linen.Sequential([linen.Dense(16), linen.tanh, linen.Dense(1)])
untrained = model.init(jax.random.PRNGKey(0), inputs)
assert isinstance(untrained, flax.core.FrozenDict), "this is not the old Flax"


def loss(parameters):
    return jnp.mean((model.apply(parameters, inputs) - inputs**2) ** 2)


@jax.jit
def step(state):
    return state.apply_gradients(grads=jax.grad(loss)(state.params))


state = train_state.TrainState.create(apply_fn=model.apply, params=untrained, tx=optax.adam(0.05))
for _ in range(200):
    state = step(state)
with tempfile.TemporaryDirectory() as folder:
    checkpoints.save_checkpoint(folder, state.params, step=200)
    restored = checkpoints.restore_checkpoint(folder, untrained)
assert loss(restored) < loss(untrained) / 10, "the restored network does not fit"
print("trained and restored a network on Flax " + flax.__version__ + ", JAX " + jax.__version__)
