"""Outlines: Cluster Cutting (Schneider et al., section 3) and corrections."""
