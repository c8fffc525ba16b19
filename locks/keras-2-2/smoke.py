"""Train a small convolutional network, save it as HDF5, and predict with the loaded copy."""

import os
import tempfile

import keras
import numpy as np

images = np.random.RandomState(0).rand(32, 8, 8, 1)
brightness = images.mean(axis=(1, 2))
model = keras.Sequential()
model.add(keras.layers.Conv2D(4, 3, activation="tanh", input_shape=(8, 8, 1)))
model.add(keras.layers.Flatten())
model.add(keras.layers.Dense(1))
model.compile("adam", "mse")
losses = model.fit(images, brightness, epochs=20, verbose=0).history["loss"]
assert losses[-1] < losses[0], "training did not lower the loss"

with tempfile.TemporaryDirectory() as folder:
    path = os.path.join(folder, "model.h5")
    model.save(path)
    assert np.allclose(keras.models.load_model(path).predict(images), model.predict(images))
print("trained, saved and reloaded a model on Keras " + keras.__version__)
