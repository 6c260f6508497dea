# A complete truth table has no new rows to predict, so the answer is the smallest network that
# at least half of the seeds solve. One hidden unit cannot do XOR, and two can.
#   nncli compare configs/smallest.yaml
rule: backprop
dataset: xor
compare:
  hidden: 1..4
  seeds: 32
expect:
  candidates.0.solved: 0
  best.settings.hidden: [2]
