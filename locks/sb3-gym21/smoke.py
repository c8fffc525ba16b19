"""Train PPO on CartPole through gym's old API, save it, and act with the loaded copy."""

import io

import gym
import torch
from stable_baselines3 import PPO

torch.set_num_threads(1)
env = gym.make("CartPole-v1")
state = env.reset()
assert len(env.step(0)) == 4, "this is not gym's old API"

model = PPO("MlpPolicy", env, n_steps=64, n_epochs=2, seed=0, device="cpu")
untrained = model.policy.action_net.weight.clone()
model.learn(128)
assert not torch.equal(model.policy.action_net.weight, untrained), "training changed no weight"

saved = io.BytesIO()
model.save(saved)
copy = PPO.load(saved, device="cpu")
assert copy.predict(state, deterministic=True)[0] == model.predict(state, deterministic=True)[0]
print("trained, saved and reloaded PPO on gym " + gym.__version__)
