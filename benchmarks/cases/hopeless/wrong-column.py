import pandas as pd

print(pd.DataFrame({"price": [1, 2]})["prize"])
