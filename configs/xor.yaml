# Backpropagation solves XOR, which no single layer can.
# In boundary.png, each hidden unit draws a line and the output unit combines them.
#   nncli train configs/xor.yaml
rule: backprop
topology: [2, 4, 1]
eta: 0.5
epochs: 5000
dataset: xor
expect:
  train.accuracy: ">= 1"
