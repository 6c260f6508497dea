# Hebb's rule only ever adds, so the norm of the weights grows without bound. The bias is a weight
# on a constant input 1, and grows like the others: by η each time that the target is 1.
#   nncli train configs/hebb.yaml
rule: hebb
eta: 0.1
epochs: 100
dataset: and
expect:
  weight_list: [10, 10, 10] # η × epochs
  theory.norm_growth: "0.1732 +- 0.0001" # η·√3 an epoch, for ever
