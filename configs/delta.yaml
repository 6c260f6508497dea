# In full batches the delta rule walks down the error surface to the least-squares weights.
# The summary gives the largest eta that is stable, 2/λmax.
#   nncli train configs/delta.yaml
rule: delta
eta: 1.2
batch: full
epochs: 300
dataset: line
expect:
  theory.distance: "< 1e-9"
  theory.eta_limit: "1.575 +- 0.001"
