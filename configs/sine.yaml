# How many hidden units for 21 noisy points of 0.5 + 0.4·sin(2πx)? In scores.png, more than four
# bring no gain on held-out rows. The test rows are the true curve.
#   nncli compare configs/sine.yaml --hidden 1,2,4,6,12,24
#   nncli train configs/sine.yaml
rule: bfgs
hidden: 4
decay: 0.0001
epochs: 300
dataset: {name: sine, points: 21, noise: 0.05}
compare:
  hidden: [1, 2, 4, 6, 12, 24]
expect:
  topology.1: ">= 2 and <= 6"
  test.rmse: "< 0.05" # nearer to the curve than the noisy points are
