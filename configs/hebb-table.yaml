# Hebb's rule, Δw = η·x·y, on the four cases of x and y. In the trace only x = y = 1 changes the
# weight, and by exactly η.
#   nncli train configs/hebb-table.yaml --trace 4
rule: hebb
eta: 0.1
epochs: 1
bias: false
dataset:
  inputs: [1, 0, 1, 0]
  targets: [1, 1, 0, 0]
expect:
  weight_list.1: 0.1
