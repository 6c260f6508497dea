# Oja's rule, Δw = η·y·(x − y·w), needs no targets. On a centred cloud the weights turn to the
# direction in which it is longest, the first principal direction, and their norm settles at 1.
#   nncli train configs/oja.yaml
rule: oja
eta: 0.002
epochs: 40
dataset: cloud
expect:
  theory.cosine: "> 0.999"
  theory.norm: "1 +- 0.01"
