"""Sample the mean of some data with NUTS, and summarise the trace with ArviZ."""

import os
import tempfile

# Compiling the model's C code would take minutes, so Theano runs its Python code instead.
compiled = tempfile.TemporaryDirectory()
os.environ["THEANO_FLAGS"] = "cxx=,base_compiledir=" + compiled.name

import arviz
import numpy as np
import pymc3 as pm

observed = np.random.RandomState(0).normal(3, 1, 100)
with pm.Model():
    mean = pm.Normal("mean", 0, 10)
    pm.Normal("observed", mean, 1, observed=observed)
    trace = pm.sample(
        200,
        tune=200,
        chains=2,
        cores=1,
        random_seed=0,
        progressbar=False,
        return_inferencedata=True,
    )
estimate = arviz.summary(trace).loc["mean", "mean"]
assert abs(estimate - observed.mean()) < 0.1, "the posterior misses the data's mean"
print("sampled a posterior on PyMC3 " + pm.__version__)
