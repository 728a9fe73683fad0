"""`headseg edit`: interactive Cluster Cutting in a local page."""
