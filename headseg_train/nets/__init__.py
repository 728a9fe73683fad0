"""Trains the networks. Only this folder imports torch."""
