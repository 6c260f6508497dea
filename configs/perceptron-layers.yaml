# Rosenblatt's three layers: the inputs (S) feed fixed random threshold units (A), and only the
# links from those to the response (R) learn. With enough of them, XOR becomes separable.
#   nncli compare configs/perceptron-layers.yaml
rule: perceptron
association: {kind: random}
dataset: xor
compare:
  vary: {association.units: [1, 2, 4, 8, 16, 32]}
  seeds: 20
expect:
  candidates.5.weights: 33 # a link from each A unit, and the bias
  candidates.0.solved: "<= 2"
  candidates.5.solved: ">= 19"
