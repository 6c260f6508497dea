# Six hidden layers. A sigmoid's slope is ¼ at most, so the error fades on its way back and
# nothing is learnt. ReLU, with its slope of 1, learns.
#   nncli compare configs/deep.yaml
rule: backprop
hidden: [16, 16, 16, 16, 16, 16]
output: sigmoid
init: {range: auto}
eta: 0.05
epochs: 1000
dataset: xor
compare:
  vary: {activation: [sigmoid, relu]}
  seeds: 20
expect:
  candidates.0.solved: "<= 1"
  candidates.0.score.median: "0.125 +- 0.001" # the loss of answering 0.5 every time
  candidates.1.solved: ">= 18"
