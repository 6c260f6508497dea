# Hebb's rule, with every weight shrunk by 1 − ε after each update. The norm levels off where
# forgetting takes away as much as learning adds.
#   nncli train configs/forgetting.yaml
rule: hebb
eta: 0.1
forgetting: 0.02
epochs: 100
dataset: and
expect:
  theory.norm: "2.187 +- 0.002" # √3·η(1 − ε) / (1 − (1 − ε)⁴), with four updates an epoch
  theory.norm_growth: "< 0.001"
