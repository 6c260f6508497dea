# With many rows for each weight, AIC picks a size from the training rows alone. Try --by bic.
#   nncli compare configs/aic.yaml
rule: bfgs
decay: 0.0001
epochs: 500
dataset: {name: sine, points: 200}
compare:
  hidden: 1..8
  by: aic
expect:
  best.settings.hidden.0: ">= 2 and <= 6"
  best.test.rmse: "< 0.025"
