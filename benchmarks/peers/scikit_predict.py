"""A script that predicts with pandas and scikit-learn: scikit_predict.py MODEL TABLE OUTPUT"""

import sys

import joblib
import pandas as pd

model, table = joblib.load(sys.argv[1]), pd.read_csv(sys.argv[2])
pd.DataFrame({"prediction": model.predict(table)}).to_csv(sys.argv[3], index=False)
