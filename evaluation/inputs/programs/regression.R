# A logistic regression, a bootstrap and a clustering.
set.seed(1)
total <- 0
for (pass in seq_len($steps)) {
  x <- matrix(rnorm(20000 * 20), ncol = 20)
  y <- rbinom(20000, 1, plogis(x[, 1] - x[, 2]))
  fit <- glm(y ~ x, family = binomial)
  medians <- replicate(200, median(sample(x[, 1], 5000, replace = TRUE)))
  tree <- hclust(dist(x[1:2000, ]))
  total <- total + sum(coef(fit)) + sd(medians) + max(tree[["height"]])
}
cat("result", format(total, digits = 12), "\n")
