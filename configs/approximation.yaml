# Universal approximation: on a curve without noise, the error falls as hidden units are added.
#   nncli compare configs/approximation.yaml
rule: lm
epochs: 300
restarts: 3
dataset: {name: sine, points: 51, noise: 0}
compare:
  hidden: [1, 2, 4, 8]
  by: train
  metric: rmse
expect:
  candidates.1.score.median: "< candidates.0.score.median"
  candidates.2.score.median: "< candidates.1.score.median"
  candidates.3.score.median: "< candidates.2.score.median and < 0.001"
