# The perceptron on each of the 256 Boolean functions of three inputs. It solves those that a
# plane separates, and there are 104. (Of two inputs, 14 of 16; of four, 1882 of 65536.)
#   nncli compare configs/separable.yaml
rule: perceptron
dataset: {name: boolean, bits: 3}
compare:
  vary: {dataset.table: 0..255}
  seeds: 1 # from zero weights and in a fixed order, nothing is left to chance
expect:
  solved: 104
