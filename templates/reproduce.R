# Refits every scheme in base R from the data file, and compares the coefficients and standard
# errors with tables/coefficients.csv. Written by contrastkit.
#
#   Rscript reproduce.R [DATA_FILE]
#
# In an R session, make this folder the working directory and source the file. The fitted models
# are then in `fits`. The helpers come first; this analysis's data and codes follow them.

script <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE))
here <- if (length(script)) dirname(gsub("~+~", " ", script[1], fixed = TRUE)) else "."
fits <- list()
disagreements <- 0

find_data <- function(path, note) {
  note <- file.path(here, note)
  places <- c(commandArgs(TRUE), file.path(here, path), basename(path),
              if (file.exists(note)) readLines(note, warn = FALSE))
  if (!any(file.exists(places))) stop("Cannot find ", path, ". Run: Rscript reproduce.R DATA_FILE")
  places[file.exists(places)][1]
}

read_text <- function(path, sep, skip, encoding) {
  bytes <- readBin(path, "raw", file.size(path))
  if (grepl("[.]gz$", path, ignore.case = TRUE)) bytes <- memDecompress(bytes, "gzip")
  text <- gsub("\r\n?", "\n", iconv(list(bytes), encoding, "UTF-8"))
  # An inch mark inside a value is no quotation mark, though R would take it for one.
  quoted <- sprintf("(?<![^\\x{%x}\\n\U{feff}]) *\"(?:[^\"]++|\"\")*+\"(*SKIP)(*F)|\"", utf8ToInt(sep))
  text <- gsub(quoted, "\001", text, perl = TRUE)
  if (sep == " ") sep <- ""
  width <- max(count.fields(textConnection(text), sep, "\"", comment.char = ""), na.rm = TRUE)
  cells <- read.table(text = text, sep = sep, quote = "\"", col.names = seq_len(width), fill = TRUE,
                      colClasses = "character", na.strings = character(), comment.char = "",
                      blank.lines.skip = FALSE, strip.white = TRUE, encoding = "UTF-8")
  cells[-seq_len(skip), , drop = FALSE]
}

words <- function(x, missing = character()) {
  x <- as.character(if (is.factor(x) || inherits(x, "Date")) x else unclass(x))
  x <- trimws(chartr("\U{a0}\U{202f}\U{1}", "  \"", x))
  replace(x, tolower(x) %in% tolower(missing), NA)
}

# Stata stores 0.3 in single precision, as 0.30000001192.
as_typed <- function(x) {
  single <- readBin(writeBin(x, base::raw(), size = 4), "double", length(x), size = 4)
  ifelse(x == single & x != round(x), signif(x, 7), x)
}

numbers <- function(x, decimal = ".", missing = character()) {
  if (!is.numeric(x)) {
    x <- words(x, missing)
    x <- ifelse(toupper(x) == "TRUE", "1", ifelse(toupper(x) == "FALSE", "0", x))
    # Cells that a workbook stores as numbers arrive with a point, whatever its text cells have.
    marked <- decimal == "," & (grepl(",", x) | !inherits(raw, "tbl"))
    x <- ifelse(marked, chartr(",", ".", gsub("[. ']", "", x)), gsub("[, ']", "", x))
    x <- gsub("\U{2212}", "-", x)
  }
  missing <- suppressWarnings(as.numeric(c(missing, attr(x, "na_values"))))
  range <- attr(x, "na_range")
  x <- suppressWarnings(as.numeric(unclass(x)))
  replace(x, as_typed(x) %in% missing | (if (length(range)) between(x, range[1], range[2]) else FALSE), NA)
}

relabel <- function(x, from, to) {
  text <- words(x)
  found <- match(text, from)
  # A workbook's dates arrive as days since 1899.
  days <- is.na(found) & grepl("^[0-9]{5}$", text)
  found[days] <- match(as.character(as.Date(as.numeric(text[days]), origin = "1899-12-30")), from)
  value <- function(text) suppressWarnings(signif(as.numeric(chartr(",", ".", text)), 7))
  # A stored 0.1, or a typed 0,1, is the level written 0.1.
  loose <- is.na(found) & !is.na(value(text)) & (is.numeric(x) | grepl(",|[0-9]{15}", text))
  found[loose] <- match(value(text[loose]), value(from))
  grouped <- is.na(found) & grepl("^[0-9]{1,3}([.][0-9]{3})+$", text)
  found[grouped] <- match(gsub(".", "", text[grouped], fixed = TRUE), from)
  replace(to[found], to[found] %in% "", NA)
}

which_is_one <- function(columns) {
  flags <- sapply(columns, numbers)
  ifelse(rowSums(flags == 1, na.rm = TRUE) == 1, max.col(flags == 1 & !is.na(flags)), rowSums(flags))
}

between <- function(x, low, high) !is.na(x) & as_typed(x) >= low & as_typed(x) <= high

# Any rows with each cell's n, mean and SD give the same fit.
rows_from_summary <- function(cells, n, mean, sd) {
  cell <- rep(seq_along(n), ifelse(is.na(n), 0, n))
  z <- ave(as.numeric(seq_along(cell)), cell, FUN = function(i) if (length(i) > 1) c(scale(i)) else 0)
  cbind(cells[cell, , drop = FALSE], y = mean[cell] + ifelse(z == 0, 0, z * sd[cell]))
}

# Every product of one column from each argument, the first varying fastest.
products <- function(...) Reduce(function(a, b) {
  a <- as.matrix(a); b <- as.matrix(b)
  a[, rep(seq_len(ncol(a)), ncol(b)), drop = FALSE] * b[, rep(seq_len(ncol(b)), each = ncol(a)), drop = FALSE]
}, list(...))

segments <- function(x, joints, origin, changes) {
  low <- c(-Inf, joints)
  high <- if (changes) rep(Inf, length(low)) else c(joints, Inf)
  mapply(function(a, b) pmin(pmax(x, a), b) - min(max(origin, a), b), low, high)
}

covariance <- function(m, x, errors, cluster) {
  if (errors == "classical") return(vcov(m))
  n <- nrow(x); k <- ncol(x)
  scores <- x * residuals(m, "response")
  scores <- switch(errors,
    HC0 = scores,
    HC1 = scores * sqrt(n / (n - k)),
    HC2 = scores / sqrt(1 - hatvalues(m)),
    HC3 = scores / (1 - hatvalues(m)),
    cluster = { g <- length(unique(cluster)); rowsum(scores, cluster) * sqrt(g / (g - 1) * (n - 1) / (n - k)) })
  crossprod(scores %*% summary(m)$cov.unscaled)
}

table_file <- file.path(here, "tables", "coefficients.csv")
reported <- if (file.exists(table_file)) {
  read.csv(table_file, colClasses = "character", na.strings = character(), encoding = "UTF-8")
}

refit <- function(outcome, rows, level_order, schemes, family, errors) {
  for (f in names(level_order)) rows[[f]] <- factor(rows[[f]], level_order[[f]])
  d <- rows[rows$kept & complete.cases(rows), , drop = FALSE]
  for (scheme in schemes) {
    x <- unname(scheme$design(d))
    m <- if (family == "gaussian") lm(d$y ~ 0 + x, tol = 1e-13)
         else glm(d$y ~ 0 + x, family, control = list(epsilon = 1e-13, maxit = 100))
    fits[[outcome]][[scheme$name]] <<- m
    found <- data.frame(estimate = unname(coef(m)), se = unname(sqrt(diag(covariance(m, x, errors, d$cluster)))))
    cat("\n", outcome, ", ", scheme$name, " (n = ", nrow(d), ")\n", sep = "")
    if (!is.null(reported)) {
      is_named <- function(column, name) column == name | column == paste0("'", name)
      theirs <- reported[is_named(reported$outcome, outcome) & is_named(reported$scheme, scheme$name) &
                         reported$role != "derived", ]
      estimate <- as.numeric(theirs$estimate); se <- as.numeric(theirs$se)
      room <- 1e-5 * ifelse(is.na(se), sd(d$y), se) + 1e-9 * abs(estimate)
      agrees <- abs(found$estimate - estimate) <= room & (is.na(se) | abs(found$se - se) <= room)
      found <- cbind(theirs[c("term", "label")], found, agrees = agrees %in% TRUE)
      disagreements <<- disagreements + sum(!found$agrees)
    }
    print(found, row.names = FALSE)
  }
}

conclude <- function() {
  if (disagreements) stop(disagreements, " coefficients differ from tables/coefficients.csv.", call. = FALSE)
  if (!is.null(reported)) cat("\nR agrees with every coefficient and standard error in tables/coefficients.csv.\n")
}

# ---- This analysis ----
