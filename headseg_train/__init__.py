"""Imports annotations, fits the models and writes bundles to stores."""

import os

# By default, torch's threads spin while they wait for each other. That saves a little on idle cores, but makes
# training several times slower on shared ones. OpenMP reads this once, when torch loads it.
os.environ.setdefault("OMP_WAIT_POLICY", "passive")
