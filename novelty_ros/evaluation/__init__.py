"""Show what is found in photos, and measure it against a labelled data set."""
