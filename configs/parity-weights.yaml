# Parity of 5 bits with one weight for each order of mask. The weights alternate in sign, and each
# is at least twice the one before.
#   nncli train configs/parity-weights.yaml
rule: perceptron
association: {kind: masks, order: 5, symmetry: permutation}
eta: 1
dataset: {name: parity, bits: 5}
expect:
  solved: true
  weight_list.1: "> 0"
  weight_list.2: "< -2 * weight_list.1"
  weight_list.3: "> -2 * weight_list.2"
  weight_list.4: "< -2 * weight_list.3"
  weight_list.5: "> -2 * weight_list.4"
