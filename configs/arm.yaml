# Motor control: from where the hand should be to the shoulder and elbow angles that put it there.
#   nncli train configs/arm.yaml
rule: lm
topology: [2, 10, 2]
epochs: 100
dataset: arm
expect:
  test.rmse: "< 0.02 and < 0.25 * baselines.linear.test.rmse" # in half turns: 0.02 is 3.6°
