"""The names, limits and tables by which the npm package checks its options, as the runtime has them."""

from typing import Any

from PIL import ImageColor

from headseg_runtime.choices import Flag, Preset
from headseg_runtime.composing import presets
from headseg_runtime.composing.options import Options, Plan
from headseg_runtime.parts import Part
from headseg_runtime.support import limits


def npm_facts() -> dict[str, Any]:
    return {
        "plan": Plan._fields,
        "margin": Options.margin,
        "presets": {preset: _set_by(preset) for preset in Preset},
        "badge_background": presets.BACKGROUND,
        "colors": {name: "#" + bytes(ImageColor.getrgb(name)).hex() for name in list(ImageColor.colormap)},
        "parts": [part.name for part in Part],
        "flags": list(Flag),
        "limits": {
            "pixels": limits.PHOTO_PIXELS,
            "side": limits.PHOTO_SIDE,
            "size": limits.SIZE,
            "border": limits.BORDER,
            "margin": limits.MARGIN,
        },
    }


def _set_by(preset: str) -> dict[str, float]:
    """The numbers of a plan that a preset changes."""
    plans = zip(Plan._fields, Options(preset=preset).plan, Options().plan, strict=True)
    return {name: float(value) for name, value, usual in plans if value != usual}
