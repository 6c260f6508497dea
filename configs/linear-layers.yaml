# However many linear layers there are, they multiply out to one matrix, which the summary shows.
# The best that it can do on XOR is to answer 0.5 every time.
#   nncli train configs/linear-layers.yaml
rule: backprop
topology: [2, 4, 4, 1]
activation: linear
output: linear
eta: 0.2
batch: full
epochs: 400
stop: {loss: 0.01}
dataset: xor
expect:
  train.mse: "0.25 +- 0.001"
  theory.bias.0: "0.5 +- 0.01"
  notes: has too-simple
