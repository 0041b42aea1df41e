"""Draw images for people to look at: the overlay, contact sheets and the timeline."""
