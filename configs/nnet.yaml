# R's nnet(species ~ bill_length_mm + bill_depth_mm, data, size = 5), with nnet's own defaults.
# For two classes use output=sigmoid, and for numbers also loss=squared. nnet scales nothing, so here,
# as in R, about a third of the seeds saturate and learn nothing. With scaled inputs none does.
#   nncli train configs/nnet.yaml
#   nncli compare configs/nnet.yaml
rule: bfgs
hidden: 5 # size
activation: sigmoid
output: softmax
loss: cross-entropy
decay: 0
init: {range: 0.7} # rang
epochs: 100 # maxit
stop: {tolerance: 1e-8} # reltol
dataset:
  path: data/penguins.csv
  target: species
  inputs: [bill_length_mm, bill_depth_mm]
  scale: none
  missing: drop # na.omit
  test: 0
compare:
  vary: {dataset.scale: [none, standard]}
  by: train
  metric: accuracy
  seeds: 20
expect:
  weights: 33
  train.accuracy: "> 0.95"
