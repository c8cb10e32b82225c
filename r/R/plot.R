# The program lays a plot out as shapes and text, so it is the same here as in a report.
plot.iv_result <- function(x, which = 1, ...) {
  figures <- x$report$figures
  if (length(figures) == 0) abort("This result has nothing to plot.", "x")
  if (!is.numeric(which) || length(which) != 1 || !which %in% seq_along(figures)) {
    abort(sprintf("`which` must be a number from 1 to %d.", length(figures)), "which")
  }
  drawing <- jsonlite::parse_json(figures[[which]]$drawing)
  old <- graphics::par(mar = rep(0, 4), xpd = NA)
  on.exit(graphics::par(old))
  graphics::plot.new()
  graphics::plot.window(c(0, drawing$width), c(drawing$height, 0), xaxs = "i", yaxs = "i", asp = 1)
  inches_per_pixel <- min(graphics::par("pin") / c(drawing$width, drawing$height))
  for (shape in drawing$shapes) draw_shape(shape, inches_per_pixel)
  for (text in drawing$texts) {
    size <- 72 * inches_per_pixel * text$size / (graphics::par("ps") * graphics::par("cex"))
    graphics::text(text$x, text$y, text$words, adj = c(text$anchor, 0), col = text$colour, cex = size)
  }
  invisible(x)
}

draw_shape <- function(shape, inches_per_pixel) {
  x <- unlist(shape$x)
  y <- unlist(shape$y)
  if (shape$width == 0) {
    graphics::polygon(x, y, col = grDevices::adjustcolor(shape$colour, shape$opacity), border = NA)
    return()
  }
  # R gives dashes as hexadecimal multiples of the line's width, which is in 96ths of an inch.
  dashes <- paste(sprintf("%X", as.integer(ceiling(unlist(shape$dashes) / shape$width))), collapse = "")
  graphics::lines(x, y, col = shape$colour, lwd = 96 * inches_per_pixel * shape$width, lend = "butt",
                  lty = if (nzchar(dashes)) dashes else "solid")
}
