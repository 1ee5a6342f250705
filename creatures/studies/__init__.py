"""Studies: many runs on one resumable mechanism, and the figures that are drawn from them."""
