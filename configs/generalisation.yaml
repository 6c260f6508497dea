# "At least three of four inputs are on", trained on 8 of the 16 patterns. That leaves 2⁸ functions
# that fit. Every seed learns the 8, and they disagree on the rest: see trials.csv.
#   nncli compare configs/generalisation.yaml
rule: backprop
epochs: 2000
dataset: {name: boolean, bits: 4, table: 59520, validation: 0.5}
compare:
  hidden: 4
  by: validation
  metric: accuracy
  seeds: 40
expect:
  best.solved: 40
  best.score.sd: "> 0.05"
