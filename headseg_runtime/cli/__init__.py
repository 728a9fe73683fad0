"""`headseg`. Commands import their work when they run, which keeps `--help` quick."""

from .base import make_app
from .cutting import face, segment
from .editing import edit
from .serving import serve

app = make_app("Cut heads out of photos.", [segment, face, edit, serve])
