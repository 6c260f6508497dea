# The cycling theorem: no line separates XOR, so the weights stay bounded and come round again.
#   nncli train configs/cycling.yaml --trace 16
rule: perceptron
eta: 1
dataset: xor
expect:
  theory.separable: false
  stop_reason: cycle
  notes: has cycle
