"""Sample CartPole with a rollout worker, and train PPO on the samples.

It starts no Ray cluster, which would open ports and look for a network.
"""

import gym
import numpy as np
import ray
import torch
from ray.rllib.agents import ppo
from ray.rllib.evaluation import RolloutWorker

torch.set_num_threads(1)
config = dict(ppo.PPOTrainer.get_default_config(), framework="torch", num_workers=0)
worker = RolloutWorker(
    env_creator=lambda _: gym.make("CartPole-v1"),
    policy_spec=ppo.PPOTorchPolicy,
    policy_config=config,
    rollout_fragment_length=64,
)
policy = worker.get_policy()
untrained = {name: weights.copy() for name, weights in policy.get_weights().items()}
for _ in range(2):
    batch = worker.sample()
    assert batch.count == 64
    worker.learn_on_batch(batch)
trained = policy.get_weights()
assert any(not np.array_equal(trained[name], untrained[name]) for name in trained), "no change"
print("sampled and trained PPO on Ray " + ray.__version__)
