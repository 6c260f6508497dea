# R's nnet(species ~ bill_length_mm + bill_depth_mm, data, size = 5), with nnet's own defaults.
# For two classes use output=sigmoid, and for numbers also loss=squared. nnet scales nothing: with
# dataset.inputs=null the body mass in grams comes in, and the notes say what that does.
#   nncli train configs/nnet.yaml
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
expect:
  weights: 33
  data.rows: 342
