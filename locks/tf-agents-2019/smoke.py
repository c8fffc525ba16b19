"""Train a DQN from a replay buffer on CartPole, and log its loss for TensorBoard."""

import os
import tempfile

import numpy as np
import tensorflow as tf
from tf_agents.agents.dqn import dqn_agent
from tf_agents.drivers import dynamic_step_driver
from tf_agents.environments import suite_gym, tf_py_environment
from tf_agents.networks import q_network
from tf_agents.replay_buffers import tf_uniform_replay_buffer

env = tf_py_environment.TFPyEnvironment(suite_gym.load("CartPole-v0"))
network = q_network.QNetwork(env.observation_spec(), env.action_spec(), fc_layer_params=(16,))
# Summary writers accept only a 64-bit step.
steps = tf.Variable(0, dtype=tf.int64)
optimizer = tf.compat.v1.train.AdamOptimizer(0.01)
agent = dqn_agent.DqnAgent(
    env.time_step_spec(), env.action_spec(), network, optimizer, train_step_counter=steps
)
agent.initialize()

replay = tf_uniform_replay_buffer.TFUniformReplayBuffer(agent.collect_data_spec, batch_size=1)
dynamic_step_driver.DynamicStepDriver(
    env, agent.collect_policy, [replay.add_batch], num_steps=30
).run()
untrained = network.get_weights()[0]
with tempfile.TemporaryDirectory() as logs:
    with tf.summary.create_file_writer(logs).as_default():
        for _ in range(3):
            agent.train(replay.get_next(sample_batch_size=8, num_steps=2)[0])
    assert os.listdir(logs), "no summary was written"
assert steps.numpy() == 3
assert not np.array_equal(network.get_weights()[0], untrained), "training changed no weight"
print("trained a DQN under a summary writer on TensorFlow " + tf.__version__)
