# Four figures, 12 pixels wide, that are in one piece only if their two ends differ. No perceptron
# tells which unless some of its middle units see both ends at once.
#   nncli compare configs/connectedness.yaml
rule: perceptron
association: {kind: random, units: 64}
dataset: {name: connectedness, size: 12}
compare:
  vary: {association.diameter: [3, 7, 11, 12]}
  seeds: 20
expect:
  candidates.0.solved: 0
  candidates.1.solved: 0
  candidates.2.solved: 0
  candidates.3.solved: ">= 19"
