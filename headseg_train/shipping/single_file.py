"""A bundle's whole pipeline as one ONNX file. docs/apps.md gives its contract."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from onnx import helper

from headseg_runtime import NoFaceError, Segmenter, __version__
from headseg_runtime.bundle.contents import Bundle
from headseg_runtime.errors import BundleError
from headseg_runtime.image.photo import read_photo
from headseg_runtime.matting.network import matting_net
from headseg_runtime.support.onnx_net import OnnxNet, load_session

from ..metrics import iou
from ..provenance import Provenance
from .pipeline import OUTPUTS, heads_in
from .recording.recorder import Input, recorded

# Between them they take each way through the graph: one head, a neighbour, a turned head, and none.
SAMPLES = [Path(__file__).with_name("samples") / f"{name}.jpg" for name in ("portrait", "group", "profile", "empty")]
# In WebAssembly, the runtime's matting network would take more time than the other two networks together.
_LIGHT_MATTE = Path(__file__).with_name("light_matte.onnx")
# The two agree at 0.99 on most photos. One picture gets more slack than their mean.
_LEAST_AGREEMENT = 0.97
_MATTE_CREDIT = (
    "The matting network is headseg's (MIT). It learnt from the data that the default bundle's card credits."
)


def why_not_exportable(bundle: Bundle) -> str | None:
    if bundle.network is None:
        return "it has no network, and the color method runs only in headseg; build it with a --base that has one"
    if bundle.detector is None:
        return "it has no detector to find a face with; build it with a --base that has one"
    return None


def require_exportable(bundle: Bundle) -> None:
    if reason := why_not_exportable(bundle):
        raise BundleError(f"this bundle cannot be one ONNX file: {reason}")


def single_file(bundle: Bundle, *, with_colors: bool = False, light: bool = False) -> bytes:
    """It is tried against the runtime before it is handed out."""
    require_exportable(bundle)
    data = _written(bundle, with_colors, light)
    session = load_session(data)
    require_agreement(Segmenter(bundle), lambda rgb: session.run(["alpha"], {"image": rgb})[0])
    return data


def require_agreement(segmenter: Segmenter, alpha_of: Callable[[np.ndarray], np.ndarray]) -> None:
    for sample in SAMPLES:
        rgb = read_photo(sample).image
        [found] = agreements(segmenter, rgb, [alpha_of(rgb)])
        if found < _LEAST_AGREEMENT:
            raise BundleError(
                f"on the built-in {sample.stem} picture, the ONNX file agrees with headseg "
                f"at an IoU of only {found:.3f}, so it was not written"
            )


def agreements(segmenter: Segmenter, rgb: np.ndarray, alphas: list[np.ndarray]) -> list[float]:
    """The IoU of each graph's alpha with the runtime's, both cut at 0.5. Where that finds no face, neither may they."""
    try:
        expected = segmenter.segment(rgb).alpha > 0.5
    except NoFaceError:
        return [float(not alpha.any()) for alpha in alphas]
    return [iou(alpha > 0.5, expected) for alpha in alphas]


def matting_for(light: bool) -> OnnxNet:
    return matting_net(_LIGHT_MATTE) if light else matting_net()


def _written(bundle: Bundle, with_colors: bool, light: bool) -> bytes:
    detector, network = bundle.detector, bundle.network
    assert detector and network
    inputs = {"image": Input(np.uint8, ("height", "width", 3)), "every_head": Input(bool, (1,), default=[False])}
    model = recorded(
        lambda given: heads_in(
            given["image"], given["every_head"], detector, network, matting_for(light), with_colors=with_colors
        ),
        inputs,
        OUTPUTS,
    )
    made = Provenance.of(bundle)
    model.producer_name, model.producer_version = "headseg", __version__
    helper.set_model_props(
        model,
        {
            "digest": bundle.digest,
            "licences": "\n".join(made.licences),
            "credits": "\n".join([*made.credits, _MATTE_CREDIT]),
        },
    )
    return model.SerializeToString()
