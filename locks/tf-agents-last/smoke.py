"""Train REINFORCE on whole episodes of CartPole, and restore its weights from a checkpoint."""

import tempfile

import numpy as np
import tensorflow as tf
from tf_agents.agents.reinforce.reinforce_agent import ReinforceAgent
from tf_agents.drivers.dynamic_episode_driver import DynamicEpisodeDriver
from tf_agents.environments import TFPyEnvironment, suite_gym
from tf_agents.networks.actor_distribution_network import ActorDistributionNetwork
from tf_agents.replay_buffers import TFUniformReplayBuffer

env = TFPyEnvironment(suite_gym.load("CartPole-v1"))
actor = ActorDistributionNetwork(env.observation_spec(), env.action_spec(), fc_layer_params=(16,))
agent = ReinforceAgent(env.time_step_spec(), env.action_spec(), actor, tf.optimizers.Adam(0.01))
agent.initialize()

episodes = TFUniformReplayBuffer(agent.collect_data_spec, batch_size=1)
DynamicEpisodeDriver(env, agent.collect_policy, [episodes.add_batch], num_episodes=2).run()
checkpoint = tf.train.Checkpoint(actor=actor)
with tempfile.TemporaryDirectory() as folder:
    before, saved = actor.get_weights()[0], checkpoint.write(folder + "/untrained")
    agent.train(episodes.gather_all())
    assert not np.array_equal(actor.get_weights()[0], before), "training changed no weight"
    checkpoint.read(saved)
assert np.array_equal(actor.get_weights()[0], before), "the checkpoint restored other weights"
print("trained and restored a policy on TensorFlow " + tf.__version__)
