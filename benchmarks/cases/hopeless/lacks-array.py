import numpy as np

print(np.loadtxt("weights.txt"))
