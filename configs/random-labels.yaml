# Labels drawn by tossing a coin, like the numbers in a phone book. The network memorises all of
# its training rows, and does no better than chance on new ones.
#   nncli train configs/random-labels.yaml
rule: bfgs
hidden: 24
loss: cross-entropy
epochs: 300
dataset: {name: random-labels, points: 500, test: 0.8}
expect:
  train.accuracy: 1
  test.accuracy: "0.5 +- 0.08"
  notes: has overfitting and has no-better-than-constant
