# XOR of the first two inputs, with a third that means nothing. Under decay the needless links
# fade, and the smallest are cut while every pattern stays right. network.png shows what is left.
#   nncli train configs/prune.yaml
rule: bfgs
topology: [3, 6, 1]
decay: 0.001
restarts: 3
prune: {method: magnitude}
dataset: {name: boolean, bits: 3, table: 60}
expect:
  train.accuracy: 1
  weights: "<= 12" # of 31
