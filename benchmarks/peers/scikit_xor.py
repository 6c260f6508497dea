"""A script that learns XOR with scikit-learn, saves two plots and prints the accuracy."""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.neural_network import MLPClassifier

x, t = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), np.array([0, 1, 1, 0])
model = MLPClassifier((4,), "tanh", learning_rate_init=0.1, max_iter=5000, random_state=0).fit(x, t)

plt.semilogy(model.loss_curve_)
plt.savefig("loss.png")

plt.figure()
grid = np.meshgrid(*[np.linspace(-0.25, 1.25, 200)] * 2)
outputs = model.predict_proba(np.reshape(grid, (2, -1)).T)[:, 1]
plt.contourf(*grid, outputs.reshape(200, 200))
plt.scatter(*x.T, c=t)
plt.savefig("boundary.png")
print(model.score(x, t))
