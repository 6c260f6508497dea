# Time-series prediction: four past values of the chaotic Mackey-Glass series give the value six
# steps ahead. The test rows are the later half.
#   nncli train configs/time-series.yaml
rule: lm
topology: [4, 8, 1]
epochs: 100
dataset: mackey-glass
expect:
  test.rmse: "< 0.2 * baselines.linear.test.rmse"
