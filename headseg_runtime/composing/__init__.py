"""From a Head to a picture. A `Layout` places the head, then adds the border, the background and the round edge.

`placing`, `painting` and all that they call are portable, so the packages make their pictures with the same code.
"""
