# Too small an eta crawls, and one beyond 2/λmax = 1.575 diverges.
#   nncli compare configs/delta-eta.yaml
rule: delta
batch: full
epochs: 200
dataset: line
compare:
  vary: {eta: [0.01, 0.1, 1, 1.5, 1.65]}
  by: train
  seeds: 1 # from zero weights and in a fixed order, nothing is left to chance
expect:
  candidates.0.score.mean: "> 5 * candidates.2.score.mean"
  candidates.3.diverged: 0
  candidates.4.diverged: 1
