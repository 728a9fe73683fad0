"""The licence and the card, which every package carries."""

from importlib import metadata

from headseg_runtime.bundle.contents import Bundle

LICENCE, CARD = "LICENSE", "card.md"
_PREFACE = f"""This package's code and its matting network are headseg's, under the licence below.
{CARD} names the data that its bundle learnt from, with their licences and credits.

"""


def notices(bundle: Bundle) -> dict[str, bytes]:
    licence = metadata.distribution("headseg").read_text(f"licenses/{LICENCE}")
    assert licence
    return {LICENCE: (_PREFACE + licence).encode(), CARD: bundle.card.encode()}
