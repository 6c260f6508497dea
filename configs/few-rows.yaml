# On 21 points a criterion would reward a large network for fitting the noise. With fewer than
# three rows for each weight it is reported as not valid, and does not pick.
#   nncli compare configs/few-rows.yaml
rule: bfgs
decay: 0.0001
epochs: 500
dataset: sine
compare:
  hidden: [1, 2, 6, 30]
  by: nic
expect:
  candidates.2.score.mean: null
  candidates.3.score.mean: null
  best.settings.hidden: [2]
