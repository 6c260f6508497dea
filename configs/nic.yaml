# NIC charges for the weights that the fit really uses, so spare units that decay has switched off
# cost nothing: beyond a few units the score is level.
#   nncli compare configs/nic.yaml
rule: bfgs
decay: 0.001
epochs: 1000
dataset: {name: sine, points: 200}
compare:
  hidden: 1..8
  by: nic
expect:
  candidates.0.score.mean: "> 3 * candidates.3.score.mean"
  candidates.7.score.mean: "> 0.95 * candidates.3.score.mean and < 1.05 * candidates.3.score.mean"
  best.test.rmse: "< 0.025"
