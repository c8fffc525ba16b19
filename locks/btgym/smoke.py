"""Backtest a trade, step an Atari game, and train a layer-norm LSTM on a placed graph."""

import backtrader as bt
import cv2
import gym
import numpy as np
import pandas as pd
import tensorflow as tf
import zmq
from pykalman import KalmanFilter


class BuyOnce(bt.Strategy):
    def next(self):
        if not self.position:
            self.buy()


prices = np.linspace(10, 20, 30)
columns = dict.fromkeys(("open", "high", "low", "close", "volume"), prices)
engine = bt.Cerebro()
engine.adddata(
    bt.feeds.PandasData(dataname=pd.DataFrame(columns, pd.date_range("2020", periods=30)))
)
engine.addstrategy(BuyOnce)
engine.run()
assert engine.broker.getvalue() > engine.broker.startingcash, "a rising price made no profit"
assert KalmanFilter().filter(prices)[0].shape == (30, 1)
zmq.Context().socket(zmq.REP).close()

game = gym.make("Pong-v0")
game.reset()
assert cv2.resize(game.step(0)[0], (42, 42)).shape == (42, 42, 3)

with tf.Graph().as_default(), tf.device(tf.train.replica_device_setter(ps_tasks=1)):
    assert tf.Variable(0.0).device.startswith("/job:ps")

cell = tf.contrib.rnn.LayerNormBasicLSTMCell(8)
inputs = tf.constant(prices.reshape(1, 30, 1) / 20, tf.float32)
outputs, _ = tf.nn.dynamic_rnn(cell, inputs, initial_state=cell.zero_state(1, tf.float32))
loss = tf.reduce_mean(tf.square(outputs - 0.5))
train = tf.train.AdamOptimizer(0.01).minimize(loss)
with tf.Session() as session:
    session.run(tf.global_variables_initializer())
    losses = [session.run([loss, train])[0] for _ in range(20)]
assert losses[-1] < losses[0], "training did not lower the loss"
print("backtested, played and trained on TensorFlow " + tf.__version__)
