import pandas as pd

print(pd.read_csv("data/train.csv"))
