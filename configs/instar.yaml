# The instar rule, Δw = η·y·(x − w), needs no targets. The weights become a copy of the pattern.
#   nncli train configs/instar.yaml --trace 5
rule: instar
eta: 0.1
epochs: 200
dataset:
  inputs: [[0.8, 0.2, 0.5]]
expect:
  weight_list.1: "0.8 +- 0.001"
  weight_list.2: "0.2 +- 0.001"
  weight_list.3: "0.5 +- 0.001"
