"""Train a DQN from a replay buffer on CartPole, save its policy, and act with the saved copy."""

import tempfile

import numpy as np
import tensorflow as tf
from tf_agents.agents.dqn import dqn_agent
from tf_agents.drivers import dynamic_step_driver
from tf_agents.environments import suite_gym, tf_py_environment
from tf_agents.networks import q_network
from tf_agents.policies import policy_saver
from tf_agents.replay_buffers import tf_uniform_replay_buffer

env = tf_py_environment.TFPyEnvironment(suite_gym.load("CartPole-v1"))
network = q_network.QNetwork(env.observation_spec(), env.action_spec(), fc_layer_params=(16,))
agent = dqn_agent.DqnAgent(
    env.time_step_spec(), env.action_spec(), network, tf.keras.optimizers.Adam(0.01)
)
agent.initialize()

replay = tf_uniform_replay_buffer.TFUniformReplayBuffer(agent.collect_data_spec, batch_size=1)
dynamic_step_driver.DynamicStepDriver(
    env, agent.collect_policy, [replay.add_batch], num_steps=30
).run()
untrained = network.get_weights()[0]
for batch, _ in replay.as_dataset(sample_batch_size=8, num_steps=2).take(3):
    agent.train(batch)
assert not np.array_equal(network.get_weights()[0], untrained), "training changed no weight"

with tempfile.TemporaryDirectory() as folder:
    policy_saver.PolicySaver(agent.policy).save(folder)
    step, saved = env.reset(), tf.saved_model.load(folder)
    assert saved.action(step).action == agent.policy.action(step).action
print("trained, saved and reloaded a policy on TensorFlow " + tf.__version__)
