# Pattern by pattern at a fixed eta, the delta rule hovers near the least-squares weights and
# never lands on them. A smaller eta hovers closer.
#   nncli train configs/delta-online.yaml
rule: delta
eta: 0.1
batch: 1
epochs: 300
dataset: line
expect:
  theory.distance: "> 0.001 and < 0.1"
