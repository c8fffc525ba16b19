"""Train Dopamine's DQN agent on preprocessed frames of Pong."""

import gin
import numpy as np
import tensorflow as tf
from dopamine.agents.dqn import dqn_agent
from dopamine.discrete_domains import atari_lib

gin.parse_config("WrappedReplayBuffer.replay_capacity = 200\nWrappedReplayBuffer.batch_size = 4")
game = atari_lib.create_atari_environment("Pong")
with tf.Session() as session:
    agent = dqn_agent.DQNAgent(session, game.action_space.n, min_replay_history=20)
    session.run(tf.global_variables_initializer())
    weights = tf.trainable_variables()[0]
    untrained = session.run(weights)
    action = agent.begin_episode(game.reset())
    for _ in range(40):
        frame, reward, _, _ = game.step(action)
        action = agent.step(reward, frame)
    assert not np.array_equal(session.run(weights), untrained), "training changed no weight"
print("trained a DQN on Pong with TensorFlow " + tf.__version__)
