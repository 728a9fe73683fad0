"""What holds whatever the matting network answers. Its answer is drawn here, so that it has each fault for sure."""

import numpy as np
import pytest

from headseg_runtime.image import geometry
from headseg_runtime.image.frame import Frame
from headseg_runtime.image.patch import Patch
from headseg_runtime.image.photo import Photo
from headseg_runtime.image.pyramid import Pyramid
from headseg_runtime.matting import matte
from headseg_runtime.matting.field import view_around

GREY = 120
PHOTO = Photo(np.full((256, 256, 3), GREY, np.uint8))
# A unit has 64 pixels, so loose hair may reach 22. The face is far below, where its own rule covers nothing.
FRAME = Frame.of(np.array([[96.0, 600], [160, 600]]))
Y, X = np.indices((256, 256))
MASK = (abs(X - 127.5) < 40) & (abs(Y - 127.5) < 40)


@pytest.fixture
def matted(monkeypatch):
    def with_answer(alpha, contrast=0.0, settled=()):
        """`alpha` has the photo's size."""
        mask = Patch(0, 0, MASK)
        view = view_around(np.reshape(mask.tight_box, (2, 2)), Pyramid(PHOTO.image), FRAME)
        offset = geometry.warp(alpha.astype(np.float32), view.to_photo @ geometry.scaling(2), view.cells)
        line = np.stack([0 * offset] * 3 + [offset])
        monkeypatch.setattr(matte, "matting_net", lambda: lambda _: (line, line[:3] + contrast))
        return matte.matted(PHOTO, FRAME, mask, [Patch(0, 0, pixels) for pixels in settled])

    return with_answer


def test_a_strand_stays_and_a_speck_that_floats_beside_the_head_goes(matted):
    strand, speck = (abs(Y - 100) < 4) & (X > 160) & (X < 184), (abs(Y - 150) < 4) & (abs(X - 181) < 4)
    alpha = matted(np.where(MASK, 1, 0.6 * (strand | speck)))[..., 3]
    assert alpha[100, 181] == 153
    assert not alpha[speck].any()


def test_nothing_reaches_further_than_loose_hair(matted):
    alpha = matted(np.where(MASK, 1, 0.5))[..., 3]
    assert alpha[128, 185] > 100
    assert not alpha[128, 196:].any()


def test_the_networks_noise_leaves_no_pinholes_and_no_haze(matted):
    alpha = matted(np.where(MASK, 0.98, 0.02))[..., 3]
    assert alpha[96:160, 96:160].min() == 255
    assert not alpha[:, 176:].any()


def test_a_gap_near_the_edge_stays_and_a_hole_deep_inside_is_filled(matted):
    gap, hole = (abs(Y - 128) < 4) & (abs(X - 160) < 4), (abs(Y - 128) < 12) & (abs(X - 128) < 12)
    alpha = matted(MASK & ~gap & ~hole)[..., 3]
    assert alpha[128, 160] == 0
    assert alpha[hole].min() == 255


def test_along_a_cut_the_mask_stands_and_the_colours_stay(matted):
    rgba = matted(np.where(MASK, 0.7, 0.3), contrast=1.0, settled=[(Y >= 168) & (abs(X - 128) < 20)])
    across_cut = rgba[164:172, 128]
    assert across_cut[[0, -1], 3].tolist() == [255, 0]
    soft = (across_cut[:, 3] > 0) & (across_cut[:, 3] < 255)
    assert soft.any() and (across_cut[soft, :3] == GREY).all()
    assert rgba[100, 128, 0] > GREY + 10


@pytest.mark.parametrize("unit", [10, 12, 15, 18, 22])
def test_the_edge_of_a_small_head_has_no_steps(unit, monkeypatch):
    def is_left_of_edge(x, y):
        return x < 128 + (y - 128) / 7

    frame, mask = Frame.of(np.array([[100.0, 600], [100 + unit, 600]])), Patch(0, 0, MASK & is_left_of_edge(X, Y))
    view = view_around(np.reshape(mask.tight_box, (2, 2)), Pyramid(PHOTO.image), frame)
    x, y = geometry.pixel_centres(view.to_photo @ geometry.scaling(2), view.cells)
    cells_inside = (128 + (y - 128) / 7 - x) * 32 / unit
    line = np.stack([0 * x] * 3 + [np.clip(cells_inside + 0.5, 0, 1)]).astype(np.float32)
    monkeypatch.setattr(matte, "matting_net", lambda: lambda _: (line, line[:3]))
    widths = matte.matted(PHOTO, frame, mask)[100:156, 110:, 3].sum(axis=1) / 255
    assert widths == pytest.approx(18 + (np.arange(100, 156) + 0.5 - 128) / 7, abs=0.05)
