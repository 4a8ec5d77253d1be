"""Converting a scratchpad that was kept by prompt alone."""
