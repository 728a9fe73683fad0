"""Soft edges for a mask, after the Bayesian matting of Chuang et al. (2001), in closed form.

Near the outline, the head and the background each get a local Gaussian over colour, and the distance to the
outline gives a Gaussian prior on alpha. The likeliest alpha is then linear in a pixel's colour. The
coefficients vary slowly, so they are found at a fixed scale, and only applied at the photo's own.
"""
