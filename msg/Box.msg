# A rectangle in the original image's pixels.
float64 left
float64 top
float64 width
float64 height
