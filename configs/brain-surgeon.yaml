# Optimal Brain Surgeon cuts the link whose loss will hurt least, and adjusts the others to make up
# for it. It takes the 33 weights of this XOR network down to 9 or fewer.
#   nncli compare configs/brain-surgeon.yaml
rule: bfgs
decay: 0.0001
epochs: 300
prune: {method: obs}
dataset: xor
compare:
  hidden: 8
  seeds: 10
expect:
  best.solved: ">= 9"
  best.weights: "<= 9" # the median over the seeds
