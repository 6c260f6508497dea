# Thirty hidden units, trained long, pass through every noisy point. In loss.png the distance from
# the true curve (the test loss) falls at first, and then rises.
#   nncli train configs/overtraining.yaml
rule: bfgs
hidden: 30
epochs: 5000
dataset: sine
expect:
  train.rmse: "< 0.005"
  test.rmse: "> 0.04"
  notes: has overfitting
