import numpy as np

print(np.mean(scores))
