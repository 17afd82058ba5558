# R's side of make_r_bandwidths.py. Each line of input is a selector's name, a number of columns
# and a file of doubles. The output is the versions, then a line of numbers for each input line.

# Doubles the number of bins until the bandwidth moves by less than 0.01%.
converged <- function(select) function(x) {
  previous <- select(x, 2e5)
  for (bins in 2e5 * 2^(1:5)) {
    h <- select(x, bins)
    if (abs(h / previous - 1) < 1e-4) return(h)
    previous <- h
  }
  stop("the bandwidth does not settle as the bins double")
}

oversmoothed <- function(x) 1.144 * sd(x) * length(x)^(-1 / 5)

# bw.ucv and bw.bcv stop at whichever local minimum optimize() meets. This finds every one of the
# same compiled criterion, in increasing order.
local_minima <- function(compiled, x, bins, upper) {
  pairs <- stats:::bw_pair_cnts(x, as.integer(bins), FALSE)
  criterion <- function(h) .Call(compiled, length(x), pairs[[1]], pairs[[2]], h)
  h <- upper * 10^seq(-2.5, 0, length.out = 250)
  dips <- which(diff(sign(diff(sapply(h, criterion)))) > 0)
  lapply(dips, function(i) optimize(criterion, h[c(i, i + 2)], tol = 1e-9))
}

selectors <- list(
  sj = converged(function(x, bins) bw.SJ(x, nb = bins, tol = 1e-10)),
  plugin = converged(function(x, bins) {
    KernSmooth::dpik(x, gridsize = bins / 5 + 1, truncate = FALSE)
  }),
  # hscv searches to a fixed absolute tolerance of 1e-4, so the data are stretched.
  scv = function(x) ks::hscv(100 * x, binned = FALSE) / 100,
  lscv = converged(function(x, bins) {
    minima <- local_minima(stats:::C_bw_ucv, x, bins, 4 * oversmoothed(x))
    minima[[which.min(sapply(minima, `[[`, "objective"))]]$minimum
  }),
  bcv = converged(function(x, bins) {
    minima <- local_minima(stats:::C_bw_bcv, x, bins, 1.1 * oversmoothed(x))
    below <- Filter(function(h) h < oversmoothed(x), sapply(minima, `[[`, "minimum"))
    if (length(below)) max(below) else oversmoothed(x)
  }),
  bw.SJ = bw.SJ,
  Hpi = ks::Hpi,
  Hpi.diag = ks::Hpi.diag,
  Hscv = ks::Hscv
)

cat(sprintf("R %s, ks %s, KernSmooth %s\n",
            getRversion(), packageVersion("ks"), packageVersion("KernSmooth")))
for (job in strsplit(readLines("stdin"), "\t")) {
  values <- readBin(job[3], "double", file.size(job[3]) / 8)
  x <- drop(matrix(values, ncol = as.integer(job[2]), byrow = TRUE))
  cat(sprintf("%.6g", selectors[[job[1]]](x)), "\n")
}
