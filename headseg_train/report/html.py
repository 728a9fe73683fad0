"""The pieces of a page. Each takes plain text and escapes it."""

import base64
import io
from html import escape

import numpy as np
from PIL import Image

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1d2430; max-width: 1120px; margin: 2rem auto; padding: 0 1rem }
h1, td { overflow-wrap: anywhere }
h2 { margin-top: 2.2rem; border-bottom: 1px solid #d8dde5 }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
td, th { padding: .25rem 1.2rem .25rem 0; text-align: left; border-bottom: 1px solid #eceff3 }
.figures { display: flex; flex-wrap: wrap; gap: 1rem }
figure { margin: 0; width: min-content }
figcaption { color: #566072; font-size: 13px; overflow-wrap: anywhere }
img, svg { display: block }
svg text { font-size: 11px; fill: #566072; text-anchor: middle }
.alert { background: #fdecea; border-left: 4px solid #c62828; padding: .5rem 1rem }
"""


def page(title: str, parts: list[str]) -> bytes:
    head = (
        '<meta charset="utf-8"><meta name="viewport" content="width=device-width">'
        f"""<meta http-equiv="Content-Security-Policy" content="{_POLICY}">"""
        f"<title>{escape(title)}</title><style>{_STYLE}</style>"
    )
    body = "\n".join([f"<h1>{escape(title)}</h1>", *parts])
    return f'<!doctype html><html lang="en"><head>{head}</head><body>{body}</body></html>'.encode(errors="replace")


def heading(text: str) -> str:
    return f"<h2>{escape(text)}</h2>"


def paragraph(text: str, *, alert: bool = False) -> str:
    return ('<p class="alert">' if alert else "<p>") + f"{escape(text)}</p>"


def table(rows: list[list[str]], *, header: bool = True) -> str:
    tags = ["th" if header and not number else "td" for number in range(len(rows))]
    lines = ["".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in row) for tag, row in zip(tags, rows, strict=True)]
    return f"<table>{''.join(f'<tr>{line}</tr>' for line in lines)}</table>"


def figures(items: list[tuple[str, str]]) -> str:
    """Each item is a picture's markup and its caption."""
    parts = [f"<figure>{picture}<figcaption>{escape(caption)}</figcaption></figure>" for picture, caption in items]
    return f'<div class="figures">{"".join(parts)}</div>'


def image(pixels: np.ndarray, description: str) -> str:
    stream = io.BytesIO()
    kind = "jpeg" if pixels.ndim == 3 else "png"
    Image.fromarray(pixels).save(stream, kind, quality=90, subsampling=0)
    source = f"data:image/{kind};base64,{base64.b64encode(stream.getvalue()).decode()}"
    return f'<img src="{source}" alt="{escape(description)}" width="{pixels.shape[1]}">'


def bar_chart(bars: list[tuple[str, float, str]]) -> str:
    """Each bar is the text under it, its height, and the text over it."""
    tallest = max(max(height for _, height, _ in bars), 1e-9)
    marks = []
    for number, (under, height, over) in enumerate(bars):
        x, top = 24 + 44 * number, 150 - 130 * height / tallest
        marks.append(
            f'<rect x="{x - 19}" y="{top:.1f}" width="38" height="{150 - top:.1f}" fill="#3b6fd4"/>'
            f'<text x="{x}" y="{top - 5:.1f}">{escape(over)}</text><text x="{x}" y="166">{escape(under)}</text>'
        )
    return f'<svg role="img" width="{44 * len(bars) + 4}" height="172">{"".join(marks)}</svg>'
