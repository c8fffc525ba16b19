"""Train PPO2 on CartPole, save it, and act with the loaded copy."""

import os
import tempfile

import numpy as np
import tensorflow as tf
from stable_baselines import PPO2

model = PPO2("MlpPolicy", "CartPole-v1", n_steps=64, seed=0, n_cpu_tf_sess=1)
untrained = model.get_parameters()["model/pi/w:0"]
model.learn(256)
assert not np.array_equal(model.get_parameters()["model/pi/w:0"], untrained), "nothing was learned"

state = model.get_env().reset()
with tempfile.TemporaryDirectory() as folder:
    path = os.path.join(folder, "agent.zip")
    model.save(path)
    assert np.allclose(PPO2.load(path).action_probability(state), model.action_probability(state))
print("trained, saved and reloaded PPO2 on TensorFlow " + tf.__version__)
