# The whole job as an R user would script it: nested cross-validation of an elastic net and a forest,
# and a permutation test, on two cores. Usage: Rscript nested.R TABLE REPEATS PERMUTATIONS
suppressMessages({library(glmnet); library(ranger); library(parallel)})
given <- commandArgs(trailingOnly = TRUE)
table <- read.csv(given[1], row.names = 1)
y <- as.logical(table$group)
x <- log2(as.matrix(table[names(table) != "group"]))

deal <- function(y, count) ave(seq_along(y), y, FUN = function(rows) sample(rep_len(1:count, length(rows))))
auc <- function(y, score) (mean(rank(score)[y]) - (sum(y) + 1) / 2) / sum(!y)

cross_validate <- function(y) {
  folds <- deal(y, 10)
  mean(sapply(1:10, function(fold) {
    train <- folds != fold
    filled <- ifelse(is.na(x), rep(apply(x[train, ], 2, median, na.rm = TRUE), each = nrow(x)), x)
    net <- cv.glmnet(filled[train, ], y[train], family = "binomial", alpha = 0.5, foldid = deal(y[train], 5))
    forest <- ranger(x = filled[train, ], y = factor(y[train]), probability = TRUE, num.threads = 1)
    of_net <- predict(net, filled[!train, ], s = "lambda.min", type = "response")
    of_forest <- predict(forest, filled[!train, ], num.threads = 1)$predictions[, "TRUE"]
    auc(y[!train], of_net + of_forest)
  }))
}

RNGkind("L'Ecuyer-CMRG")
set.seed(1)
each <- function(count, labels) unlist(mclapply(seq_len(count), function(.) cross_validate(labels()), mc.cores = 2))
observed <- mean(each(as.integer(given[2]), function() y))
null <- each(as.integer(given[3]), function() sample(y))
cat(sprintf("AUC %.2f, p = %.3f\n", observed, (1 + sum(null >= observed)) / (1 + length(null))))
