# The convergence theorem: on separable patterns the perceptron stops, and from zero weights it
# makes at most (R/margin)² mistakes. Narrow the margin with dataset.noise=0.8.
#   nncli train configs/convergence.yaml
rule: perceptron
dataset: {name: blobs, points: 40, noise: 0.6}
expect:
  theory.separable: true
  theory.mistakes: "<= theory.bound"
  stop_reason: converged
