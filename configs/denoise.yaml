# Noise removal: from a digit with one pixel in ten flipped to the clean one. Copying the input
# would leave an RMSE of 0.25.
#   nncli train configs/denoise.yaml
rule: backprop
topology: [35, 16, 35]
epochs: 100
dataset: {name: denoise, points: 1000, noise: 0.1}
expect:
  test.rmse: "< 0.125"
