# The perceptron learns AND from zero weights. Work it by hand, with output 1 when u ≥ 0, and
# check each step against the trace. Every mistake moves the boundary.
#   nncli train configs/perceptron.yaml --trace 24
rule: perceptron
eta: 0.1
dataset: and
expect:
  weight_list: [-0.3, 0.2, 0.1]
  stop_reason: converged
