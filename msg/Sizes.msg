# Between the nodes. The lengths of those labels whose lessons agree on one, in one unit.
string[] labels
# For each label, the mean and the standard deviation of the logarithm of its length.
float64[] means
float64[] stds
# The standard deviation of the logarithm of a picture's scale. 0 for metres.
float64 scale_std
# The probability that the camera is not where the lessons lead one to expect.
float64 doubt
