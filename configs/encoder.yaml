# Compression: eight patterns pass through three hidden units and come out again. The truth table
# shows the code that the network has invented.
#   nncli train configs/encoder.yaml
rule: backprop
topology: [8, 3, 8]
momentum: 0.9
epochs: 3000
dataset: encoder
expect:
  train.accuracy: 1
