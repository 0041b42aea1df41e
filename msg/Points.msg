# The corners of a polygon, or the two ends of a line, in pixels.
float64[] x
float64[] y
