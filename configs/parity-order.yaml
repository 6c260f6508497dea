# A mask fires when all of its inputs do. Parity of 4 bits needs masks of order 4: no lower order
# solves it. Tying the weights of masks of the same size loses nothing, and leaves 5 of the 16.
#   nncli compare configs/parity-order.yaml
rule: perceptron
association: {kind: masks}
eta: 1
dataset: {name: parity, bits: 4}
compare:
  vary:
    association.order: 1..4
    association.symmetry: [none, permutation]
  seeds: 1
expect:
  solved: 2
  candidates.6.solved: 1 # order 4, untied
  candidates.7.solved: 1 # order 4, tied
  best.weights: 5
