# The hand-wired XOR with sigmoid units. As the gain grows they become steps, and the error goes.
#   nncli compare configs/gain.yaml
topology: [2, 2, 1]
epochs: 0
init:
  weights: [-0.5, 1, 1, 1.5, -1, -1, -1.5, 1, 1]
dataset: xor
compare:
  vary: {gain: [1, 2, 4, 8, 16]}
  seeds: 1
expect:
  candidates.0.score.mean: "> 0.1"
  candidates.4.score.mean: "< 1e-6"
