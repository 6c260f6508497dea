# n hidden lines cut the plane into at most (n² + n + 2)/2 regions. These three, of which no two
# are parallel, make all 7, and the output unit picks the triangle in the middle.
#   nncli train configs/regions.yaml
topology: [2, 3, 1]
activation: step
output: step
epochs: 0
init:
  weights: [
     0,    1,  0,     # x₁ ≥ 0
     0,    0,  1,     # x₂ ≥ 0
     3,   -1, -1,     # x₁ + x₂ ≤ 3
    -2.5,  1,  1, 1,  # all three
  ]
dataset:
  inputs: [[1, 1], [-1, 2], [2, -1], [3, 3], [-1, -1], [5, -1], [-1, 5]] # one in each region
  targets: [1, 0, 0, 0, 0, 0, 0]
expect:
  theory.regions: 7
  theory.most_regions: 7
  train.accuracy: 1
