# Fresh noise on the inputs at each presentation keeps a large network smooth. It fits its 20
# training points less closely, and the 180 held out better.
#   nncli compare configs/jitter-inputs.yaml
rule: adam
hidden: 40
gain: 100 # steep units, which follow the noise readily
output: linear
init: {range: 0.3}
eta: 0.001
batch: full
epochs: 10000
dataset: {name: sine, points: 200, noise: 0.1, validation: 0.9}
compare:
  vary: {jitter.inputs: [0, 0.04]}
  by: validation
  metric: rmse
expect:
  candidates.1.train_score.mean: "> candidates.0.train_score.mean"
  candidates.1.score.mean: "< 0.9 * candidates.0.score.mean"
