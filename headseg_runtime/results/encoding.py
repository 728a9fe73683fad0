"""Pictures as files, marked as headseg's so that none is later taken for a photo."""

import io
import zlib

from PIL import Image, PngImagePlugin

from ..choices import Format
from ..errors import ArgumentError
from ..image.metadata import described

MARK = b'xmp:CreatorTool="headseg"'
# It holds the head's number, in a result whose name has one.
NUMBER_KEY = b"headseg:Head"
_XMP = (
    b'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
    b'<rdf:Description rdf:about="" xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmlns:headseg="urn:headseg:" %b/>'
    b"</rdf:RDF></x:xmpmeta>"
)
_WEBP_SIDE = 16383


def png(image: Image.Image, texts: PngImagePlugin.PngInfo | None = None) -> bytes:
    stream = io.BytesIO()
    # Pillow's default level takes three times as long, to save a few percent.
    image.save(stream, "PNG", compress_level=1, compress_type=zlib.Z_RLE, pnginfo=texts)
    return stream.getvalue()


def mark(number: int | None) -> bytes:
    return MARK + (b' %b="%d"' % (NUMBER_KEY, number) if number else b"")


def encoded(image: Image.Image, file_format: Format = Format.png, number: int | None = None) -> bytes:
    xmp = _XMP % mark(number)
    if file_format is Format.png:
        texts = PngImagePlugin.PngInfo()
        texts.add_itxt("XML:com.adobe.xmp", xmp.decode())
        return png(image, texts)
    stream = io.BytesIO()
    if file_format is Format.jpeg:
        on_white(image).save(stream, "JPEG", quality=92, xmp=xmp)
    elif max(image.size) > _WEBP_SIDE:
        raise ArgumentError(f"WebP holds at most {_WEBP_SIDE} pixels a side; choose PNG, or give --crop or --size")
    else:
        # Masks must keep their values.
        image.save(stream, "WEBP", quality=92, lossless=image.mode == "L", method=2, xmp=xmp)
    return stream.getvalue()


def on_white(image: Image.Image) -> Image.Image:
    """For JPEG and MP4, which have no transparency."""
    if image.mode != "RGBA":
        return image
    white = Image.new("RGB", image.size, "white")
    white.paste(image, mask=image)
    return described(white, profile=image.info.get("icc_profile"), dpi=image.info.get("dpi"))
