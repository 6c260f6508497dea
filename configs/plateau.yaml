# From tiny starting weights the error surface is nearly flat. In loss.png the loss rests at 0.125
# for thousands of epochs, and then falls all the same.
#   nncli train configs/plateau.yaml
rule: backprop
topology: [2, 4, 1]
init: {range: 0.05}
eta: 0.5
epochs: 200000
stop: {loss: 0.0003}
dataset: xor
expect:
  solved: true
  epochs: "> 4000"
