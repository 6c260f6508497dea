# Fit nnet from each line of starts.txt, on every core. Print the seconds, then a score for each
# line: nnet's final value or, with folds, the held-out squared error.
library(nnet)
words <- commandArgs(TRUE)
output <- words[1]
setting <- as.list(setNames(as.numeric(words[-1]), c("decay", "maxit", "folds", "cores")))
x <- as.matrix(read.table("x.txt"))
y <- as.matrix(read.table("t.txt"))
starts <- lapply(strsplit(readLines("starts.txt"), " "), as.numeric)

fitted <- function(start, rows) {
  arguments <- list(
    x[rows, , drop = FALSE], y[rows, , drop = FALSE], size = start[1], Wts = start[-1],
    decay = setting$decay, maxit = setting$maxit, MaxNWts = length(start), trace = FALSE
  )
  if (output != "sigmoid") arguments[[c(linear = "linout", softmax = "softmax")[output]]] <- TRUE
  do.call(nnet, arguments)
}

score <- function(start) {
  if (setting$folds == 0) return(fitted(start, seq_len(nrow(x)))$value)
  mean(sapply(seq_len(setting$folds), function(k) {
    mean((predict(fitted(start, fold != k), x[fold == k, ]) - y[fold == k, ])^2)
  }))
}

set.seed(0)
fold <- sample(rep_len(seq_len(max(setting$folds, 1)), nrow(x)))
seconds <- system.time(scores <- parallel::mclapply(starts, score, mc.cores = setting$cores))
cat(sprintf("%.15g\n", c(seconds[["elapsed"]], unlist(scores))), sep = "")
