"""Fit a dueling DQN on CartPole, then let it play an episode."""

import gym
import numpy as np
import tensorflow as tf
from rl.agents import DQNAgent
from rl.memory import SequentialMemory

env = gym.make("CartPole-v1")
actions = env.action_space.n
model = tf.keras.Sequential()
model.add(tf.keras.layers.Flatten(input_shape=(1, 4)))
model.add(tf.keras.layers.Dense(16, activation="tanh"))
model.add(tf.keras.layers.Dense(actions))

agent = DQNAgent(
    model,
    nb_actions=actions,
    memory=SequentialMemory(1000, window_length=1),
    nb_steps_warmup=35,
    enable_dueling_network=True,
)
agent.compile(tf.keras.optimizers.Adam(0.01))
untrained = agent.model.get_weights()[0]
agent.fit(env, nb_steps=80, verbose=0)
assert not np.array_equal(agent.model.get_weights()[0], untrained), "training changed no weight"

reward = agent.test(env, nb_episodes=1, visualize=False, verbose=0).history["episode_reward"][0]
assert reward > 0
print("trained a DQN on TensorFlow " + tf.__version__)
