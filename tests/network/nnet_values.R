# What R's nnet computes from given weights, without training:
#   Rscript tests/network/nnet_values.R > tests/network/nnet_values.json
library(nnet)
set.seed(1)

listed <- function(values) paste0("[", paste(sprintf("%.17g", values), collapse = ", "), "]")
x <- matrix(round(rnorm(12), 2), 6)
shares <- matrix(round(runif(18), 2), 6)
classes <- class.ind(c(1, 2, 3, 3, 1, 2))
weights <- round(runif(3 * 4 + 5 * 3, -1.5, 1.5), 2)

cases <- c()
for (kind in c("logistic", "linout", "entropy", "softmax")) for (decay in c(0, 0.01)) {
  targets <- if (kind == "softmax") classes else shares
  arguments <- list(x, targets, size = 4, Wts = weights, decay = decay, maxit = 0, trace = FALSE)
  if (kind != "logistic") arguments[[kind]] <- TRUE
  fit <- do.call(nnet, arguments)
  cases <- c(cases, sprintf(
    '  {"kind": "%s", "decay": %g, "value": %.17g,\n   "targets": %s,\n   "predictions": %s}',
    kind, decay, fit$value, listed(t(targets)), listed(t(predict(fit, x)))
  ))
}
cat(sprintf(
  '{"nnet": "%s",\n "inputs": %s,\n "weights": %s,\n "cases": [\n%s\n]}\n',
  packageVersion("nnet"), listed(t(x)), listed(weights), paste(cases, collapse = ",\n")
))
