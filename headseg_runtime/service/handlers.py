"""`POST /cutout` and `POST /heads`, as a worker answers them with the code of `headseg segment`."""

import io
import re
import zipfile
from dataclasses import replace
from pathlib import Path

from PIL import ImageColor

from ..choices import Output
from ..composing.background import Background
from ..composing.layout import Layout
from ..errors import ArgumentError, NoFaceError, PhotoError
from ..image.photo import Photo, decode_photo, opened_image
from ..results.batch import Job
from ..results.naming import left_to_right
from ..results.options import check_format, places_in, sides_in
from ..results.outputs import HeadRenderer, facts_of
from ..segmenter import Segmenter
from .api import BACKGROUND, ENDPOINTS, PHOTO, ZIP, CutoutOptions, FoundHead, Heads, HeadsOptions, picture_type
from .forms import read_call
from .limits import Limits
from .messages import JSON, Answer, Call, Code, Refusal

_OPTION_DASHES = re.compile(r"(?<= )--(?=[a-z])|^--")


def answer_to(call: Call, segmenter: Segmenter, limits: Limits) -> Answer:
    try:
        options, files = read_call(call, ENDPOINTS[call.path])
        pictures = {name: _decoded(content, f"the {name}", limits) for name, content in files.items()}
        renderer = _renderer(segmenter, options)
        if isinstance(options, CutoutOptions):
            return _cutout(renderer, options, pictures)
        return _heads(renderer, pictures[PHOTO])
    except Refusal as refusal:
        return refusal.answer
    except ArgumentError as error:
        return Refusal(Code.bad_request, _OPTION_DASHES.sub("", str(error))).answer
    except PhotoError as error:
        return Refusal(Code.bad_photo, str(error)).answer
    except NoFaceError as error:
        return Refusal(Code.no_face, str(error)).answer


def _decoded(content: bytes, name: str, limits: Limits) -> Photo:
    with opened_image(content, name) as image:
        width, height = image.size
    if width * height > limits.megapixels * 10**6:
        raise Refusal(Code.too_large, f"{name}: {width} x {height} is over the limit of {limits.megapixels} megapixels")
    return decode_photo(content, name)


def _renderer(segmenter: Segmenter, options: HeadsOptions) -> HeadRenderer:
    return HeadRenderer(
        segmenter,
        segmenter.choose_method(options.method),
        without=tuple(map(str, options.without)),
        shoulders=options.shoulders,
        reject=frozenset(options.reject),
    )


def _heads(renderer: HeadRenderer, photo: Photo) -> Answer:
    found = Heads(width=photo.size[0], height=photo.size[1], heads=[], rejected=[])
    for head in map(renderer.corrected, left_to_right(renderer.segmenter.segment_all(photo, method=renderer.method))):
        (found.rejected if head.flags & renderer.reject else found.heads).append(FoundHead(**facts_of(head)))
    return Answer.of(found)


def _cutout(renderer: HeadRenderer, options: CutoutOptions, pictures: dict[str, Photo]) -> Answer:
    choice, points = places_in(
        options.near, options.box, options.eyes, options.keep, options.drop, options.through, every_head=options.all
    )
    outputs = tuple(dict.fromkeys(options.output))
    check_format(outputs, options.format)
    layout = Layout(
        **options.model_dump(include={"crop", "margin", "level", "round", "border", "preset"}),
        size=sides_in(options.size),
        background=_background(options.background, pictures.get(BACKGROUND)),
    )
    renderer = replace(
        renderer,
        outputs=outputs,
        file_format=options.format,
        layout=layout,
        every_head=options.all,
        choice=choice,
        corrections=points,
    )
    rendered = renderer.in_memory(pictures[PHOTO], Job(Path(PHOTO), Path(PHOTO + options.format.suffix)))
    if not rendered.files:
        flags = sorted({flag for head in rendered.rejected for flag in head["flags"]} & renderer.reject)
        raise Refusal(Code.rejected, f"each head is rejected: {', '.join(flags)}")
    if options.all or len(outputs) > 1:
        return Answer(_zipped(rendered.files), ZIP)
    [content] = rendered.files.values()
    return Answer(content, JSON if outputs[0] is Output.labelme else picture_type(options.format))


def _background(text: str | None, picture: Photo | None) -> Background | None:
    """A colour becomes numbers here, since a Layout would open a file of that name."""
    if text is None:
        return picture
    if picture is not None:
        raise ArgumentError("give the background as an option or as a file, not as both")
    try:
        return text if text == "blur" else ImageColor.getrgb(text)
    except ValueError:
        raise ArgumentError(
            f"the background {text!r} is no colour such as white or #1e90ff (%231e90ff in a URL), and not blur; "
            f"send a picture as the form's file named {BACKGROUND}"
        ) from None


def _zipped(files: dict[Path, bytes]) -> bytes:
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for path, content in files.items():
            archive.writestr(path.name, content)
    return stream.getvalue()
