"""Colour mixtures fitted on the trimap, and the Bayes posterior (Schneider et al., section 2.2)."""

import numpy as np

from .. import polar
from ..bundle.contents import Bundle
from ..errors import NoFaceError
from ..image import geometry
from ..image.lab import unit_lab
from ..image.photo import Photo
from ..support.odds import logit, sigmoid
from .mixture import Mixture, monomials
from .rough import fit_radii

_FEWEST_CELLS = 500


class ColorEvidence:
    def __init__(self, photo: Photo, eyes: np.ndarray, bundle: Bundle) -> None:
        settings = bundle.manifest.settings
        cell = polar.cell_length(settings.polar)
        grid = polar.photo_grid(eyes, settings.polar)
        known = geometry.is_inside(grid, photo.size)
        if not known.any():
            raise NoFaceError("the eyes leave no room for a head in the photo")
        rgb = photo.sample(grid, step=cell * geometry.eye_distance(eyes))
        lab = unit_lab(np.compress(known.ravel(), rgb.reshape(-1, 3), axis=0)[None])[0]
        prior, trimap = bundle.prior[known], bundle.trimap[known]

        def mixture(certain: np.ndarray, doubt: np.ndarray, weights: np.ndarray) -> Mixture:
            cells = np.flatnonzero(certain)
            if len(cells) < _FEWEST_CELLS:
                # A tight crop may show none of the certain region: take the likeliest cells that it does show.
                cells = np.argsort(doubt, kind="stable")[:_FEWEST_CELLS]
            running = np.cumsum(weights[cells])
            chosen = cells[
                np.searchsorted(running, np.random.default_rng(0).random(settings.color.pixels) * running[-1])
            ]
            return Mixture.fit(lab[chosen], settings.color.gaussians)

        # Polar cells crowd around the nose. Drawn by their area instead, hair gets its share of the mixture.
        areas = np.broadcast_to(np.arange(0.5, settings.polar.radii), known.shape)[known]
        self._head = mixture(trimap == polar.HEAD, -prior, areas)
        self._background = mixture(trimap == polar.BACKGROUND, prior, np.ones_like(areas))
        posterior = np.zeros(known.shape, np.float32)
        posterior[known] = sigmoid(self._log_ratio(lab) + logit(prior))  # eq. 1
        radii = fit_radii(posterior, known, bundle.shapes, cell, settings.color)
        self.rough_outline = polar.outline_of(radii, eyes)
        self._prior = bundle.face_prior
        self._to_face = geometry.inverse(geometry.face_to_photo(eyes))

    def probability(self, points: np.ndarray, lab: np.ndarray) -> np.ndarray:
        prior_logits = self._prior.logits_at(geometry.transform(self._to_face, points))
        return sigmoid(self._log_ratio(lab.reshape(-1, 3)).reshape(prior_logits.shape) + prior_logits)

    def _log_ratio(self, lab: np.ndarray) -> np.ndarray:
        terms = monomials(lab)
        return self._head.log_density(terms) - self._background.log_density(terms)
