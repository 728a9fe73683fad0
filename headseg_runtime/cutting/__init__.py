"""Cluster Cutting (Schneider et al., section 3)."""
