# A smooth function of 8 inputs. The network turns its hidden units toward the directions that
# matter, and a polynomial cannot: the summary says how many coefficients one would need.
#   nncli train configs/many-inputs.yaml
rule: lm
hidden: 6
epochs: 100
restarts: 3
dataset: {name: ridge, size: 8}
expect:
  test.r2: "> 0.98"
  theory.polynomial_terms: "> 8 * weights"
