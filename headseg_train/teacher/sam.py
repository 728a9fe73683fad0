"""SAM 2.1 (Ravi et al., 2024), run on a small picture as if that were the middle of a large one.

SAM is good only at the scale of its own 1,024 px. So the picture is not enlarged: it gets the position codes of the
middle of such a picture, which takes a twentieth of the time.
"""

from pathlib import Path
from typing import Any, NamedTuple

import huggingface_hub
import numpy as np
import torch
import transformers

from headseg_runtime.errors import HeadsegError

from ..nets.devices import fastest_device
from .view import SAM_SIDE

type Points = list[np.ndarray]

_FULL_SIDE = 1024
_CORNER = (_FULL_SIDE - SAM_SIDE) // 2
_IMAGENET_MEAN, _IMAGENET_SPREAD = np.array([(0.485, 0.456, 0.406), (0.229, 0.224, 0.225)], np.float32) * 255


class Features(NamedTuple):
    """At strides 4, 8 and 16."""

    fine: torch.Tensor
    middle: torch.Tensor
    coarse: torch.Tensor


class Sam:
    """Many threads may share it."""

    def __init__(self, model: str) -> None:
        """`model` is a folder, or else a name on Hugging Face."""
        # Each core gets a photo, and the results do not depend on the number of cores.
        torch.set_num_threads(1)
        self._device = fastest_device()
        self._model = _load(model).requires_grad_(False).to(self._device)
        backbone = self._model.vision_encoder.backbone
        codes = torch.nn.functional.interpolate(backbone.pos_embed, _FULL_SIDE // 4, mode="bicubic")
        backbone.pos_embed = torch.nn.Parameter(_middle_of(codes), requires_grad=False)
        self._places = _middle_of(self._model.get_image_wide_positional_embeddings())

    def features(self, picture: np.ndarray) -> Features:
        """Of an RGB square of `SAM_SIDE` pixels. This is nearly all of the work."""
        planes = self._tensor(((picture - _IMAGENET_MEAN) / _IMAGENET_SPREAD).transpose(2, 0, 1)[None])
        fine, middle, coarse = self._model.vision_encoder(planes).fpn_hidden_states
        decoder, no_memory = self._model.mask_decoder, self._model.no_memory_embedding.view(-1, 1, 1)
        return Features(decoder.conv_s0(fine), decoder.conv_s1(middle), coarse + no_memory)

    def offers(self, features: Features, inside: Points, outside: Points) -> tuple[np.ndarray, np.ndarray]:
        """The logits of three masks, at a quarter of the picture's size, and SAM's own estimate of their IoU."""
        return self._decoded(features, inside, outside, None)

    def refined(self, features: Features, inside: Points, outside: Points, earlier: np.ndarray) -> np.ndarray:
        """The logits of one mask that improves on the `earlier` ones."""
        return self._decoded(features, inside, outside, earlier)[0][0]

    def _decoded(
        self, features: Features, inside: Points, outside: Points, earlier: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray]:
        encoder = self._model.prompt_encoder
        # SAM puts a pixel's centre on the whole number.
        points = self._tensor(np.array([[inside + outside]]) + _CORNER - 0.5)
        labels = self._tensor(np.array([[[1] * len(inside) + [0] * len(outside)]])).long()
        sparse, dense = encoder(points, labels, None, None if earlier is None else self._tensor(earlier[None, None]))
        logits, quality, *_ = self._model.mask_decoder(
            image_embeddings=features.coarse,
            image_positional_embeddings=self._places,
            sparse_prompt_embeddings=sparse,
            dense_prompt_embeddings=_middle_of(dense) if earlier is None else dense,
            multimask_output=earlier is None,
            high_resolution_features=[features.fine, features.middle],
        )
        return logits[0, 0].cpu().numpy(), quality[0, 0].cpu().numpy()

    def _tensor(self, values: np.ndarray) -> torch.Tensor:
        return torch.from_numpy(np.array(values, np.float32, order="C")).to(self._device)


def _middle_of(planes: torch.Tensor) -> torch.Tensor:
    start = _CORNER * planes.shape[-1] // _FULL_SIDE
    return planes[..., start:-start, start:-start].contiguous()


def _load(model: str) -> Any:
    advice = "--teacher-model takes a SAM 2.1 on Hugging Face, or a folder with its config.json and model.safetensors"
    loaded: Any
    report: dict[str, Any]
    try:
        if not (folder := Path(model)).is_dir():
            for name in ("config.json", "model.safetensors"):
                folder = Path(huggingface_hub.hf_hub_download(model, name)).parent
        # It would warn that the published files also hold the layers for video.
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        loaded, report = transformers.Sam2Model.from_pretrained(  # type: ignore[misc]
            folder, dtype=torch.float32, use_safetensors=True, output_loading_info=True
        )
    except Exception as error:  # the hub's client raises its HTTP library's errors too
        raise HeadsegError(f"cannot load the teacher {model}: {str(error).strip().split('\n')[0]}\n{advice}") from error
    # transformers fills what is missing with random weights.
    if report["missing_keys"]:
        raise HeadsegError(f"{model} does not hold the weights of SAM 2.1\n{advice}")
    return loaded
