# XOR wired by hand as (OR) AND (NAND). Nothing is trained. The truth table shows the hidden
# outputs: 01 and 10 fall on one point, which a single line cuts off from the rest.
#   nncli train configs/xor-by-hand.yaml
topology: [2, 2, 1]
activation: step
output: step
epochs: 0
init:
  weights: [
    -0.5,  1,  1,  # OR: the bias, which is minus the threshold, then the weights
     1.5, -1, -1,  # NAND
    -1.5,  1,  1,  # AND
  ]
dataset: xor
expect:
  truth_table.0.hidden: [[0, 1]]
  truth_table.1.hidden: [[1, 1]]
  truth_table.2.hidden: [[1, 1]]
  truth_table.3.hidden: [[1, 0]]
  train.accuracy: 1
