"""Train an LSTM on rescaled frames through variables found by their TensorFlow 1.0 names."""

import io

import cv2
import matplotlib
import numpy as np
import tensorflow as tf

matplotlib.use("Agg")
from matplotlib import pyplot

screens = np.random.RandomState(0).rand(5, 210, 160).astype(np.float32)
frames = np.stack([cv2.resize(screen, (4, 4)).ravel() for screen in screens])

with tf.variable_scope("worker") as scope:
    cell = tf.contrib.rnn.BasicLSTMCell(8)
    outputs, _ = tf.nn.dynamic_rnn(cell, tf.constant(frames[None]), dtype=tf.float32, scope=scope)
    scope.reuse_variables()
    weights = tf.get_variable("basic_lstm_cell/weights")
    biases = tf.get_variable("basic_lstm_cell/biases")

loss = tf.reduce_mean(tf.square(outputs - 0.5))
train = tf.train.GradientDescentOptimizer(0.5).minimize(loss, var_list=[weights, biases])
with tf.Session() as session:
    session.run(tf.global_variables_initializer())
    losses = [session.run([loss, train])[0] for _ in range(20)]
    pyplot.imshow(session.run(weights))
assert losses[-1] < losses[0], "training did not lower the loss"

picture = io.BytesIO()
pyplot.savefig(picture, format="png")
assert picture.getvalue().startswith(b"\x89PNG")
print("trained an LSTM on TensorFlow " + tf.__version__)
