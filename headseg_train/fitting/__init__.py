"""Fits the prior, the shape model and the last layer, without torch."""
