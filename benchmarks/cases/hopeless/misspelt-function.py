import numpy as np

print(np.linspase(0, 1))
