# Shrinking each weight by 1 − ε does what a penalty (γ/2)·Σw² does, if ε = ηγ/N. Here that is
# 2 × 0.0002 / 4 = 0.0001, and the second and third candidates end at the same loss.
#   nncli compare configs/decay.yaml
rule: backprop
topology: [2, 4, 1]
eta: 2
batch: full
epochs: 3000
dataset: xor
compare:
  vary:
    decay: [0, 0.0002]
    forgetting: [0, 0.0001]
expect:
  candidates.1.score.median: "> 0.999 * candidates.2.score.median and < 1.001 * candidates.2.score.median"
  candidates.0.score.median: "< 0.8 * candidates.2.score.median"
