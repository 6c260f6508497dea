# A link grows when both of its ends fire, shrinks when just one does, and stays when neither
# does. The first unit's target is 1 and the second's 0, so the four weights are the four cases.
#   nncli train configs/anti-hebb.yaml --trace 1
rule: anti-hebb
eta: 0.1
epochs: 1
bias: false
dataset:
  inputs: [[1, 0]]
  targets: [[1, 0]]
expect:
  weight_list: [0, 0.1, -0.1, 0, -0.1, 0] # for each unit, no bias and then its two links
