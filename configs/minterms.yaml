# With a middle unit for each input pattern, the perceptron learns all 256 Boolean functions of
# three inputs. The price is 2ⁿ units.
#   nncli compare configs/minterms.yaml
rule: perceptron
association: {kind: minterms}
dataset: {name: boolean, bits: 3}
compare:
  vary: {dataset.table: 0..255}
  seeds: 1
expect:
  solved: 256
