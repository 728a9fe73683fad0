"""The bodies below the heads, and the cells that fall to each, as `Neighbourhood.share_with_body` gives pixels."""

import math
from typing import Any, NamedTuple

import numpy as np

from headseg_runtime.detect import faces
from headseg_runtime.image.masks import grown, pieces_with
from headseg_runtime.image.patch import windowed
from headseg_runtime.network.body import body_logits, spans_of
from headseg_runtime.network.head_network import HeadNetwork
from headseg_runtime.support.portable import either, fold

from .heads import BEYOND, Heads, box_of_cells, moved, rivals_of
from .recording.control import each

# The planes of a body's logits: of what falls to it, of the firmest other person, and of all that it claims.
OWN, OTHERS, CLAIMED = range(3)


class Bodies(NamedTuple):
    body_logits: Any
    body_to_photo: Any


def bodies_of(photo: Any, heads: Heads, network: HeadNetwork) -> Bodies:
    spans = spans_of(network)
    # The most cells that a body has, so that all fit into one table.
    size = (math.ceil(network.settings.pixels / 2 * spans[-1] / spans[0]) + 1,) * 2

    def look(number: Any) -> tuple[Any, Any, Any, Any]:
        logits, to_photo = body_logits(photo, faces.frame_of(heads.faces[number]), network, heads.seen(number))
        body = (windowed(logits - BEYOND, np.zeros(2), np.array(size)) + BEYOND).reshape(*size)
        [head] = moved(heads.own(number)[None], heads.to_photo[number], to_photo, size)
        return body, head, to_photo, box_of_cells(np.maximum(body, head) > 0, to_photo)

    claims, own_heads, to_photo, boxes = each(look, heads.numbers)

    def joined_to_head(body: Any, number: Any) -> Any:
        """Less what a neighbour has cut off."""
        is_head = own_heads[number] > 0
        return np.where(pieces_with((body > 0) | is_head, is_head), body, -np.abs(body))

    def rank(number: Any) -> Any:
        """The logits of the firmest other head, of the two firmest other bodies, and of where this body beats all."""

        def add_rival(others: tuple[Any, Any, Any], other: Any) -> tuple[tuple[Any, Any, Any], bool]:
            [head] = moved(heads.logits[other][:1], heads.to_photo[other], to_photo[number], size)
            [body] = moved(claims[other][None], to_photo[other], to_photo[number], size)
            second = np.maximum(others[2], np.minimum(others[1], body))
            return (np.maximum(others[0], head), np.maximum(others[1], body), second), False

        body, rivals = claims[number], rivals_of(number, boxes)
        head, first, second = fold(add_rival, rivals, (body * 0 + BEYOND,) * 3)
        won = np.minimum(np.minimum(body, body - first), -head)
        return np.stack(
            [head, first, second, either(rivals.shape[0] > 0, lambda: joined_to_head(won, number), lambda: body)]
        )

    ranks = each(rank, heads.numbers)

    def share_of(number: Any) -> Any:
        body, (head, first, second, won) = claims[number], ranks[number]

        def with_unreached() -> Any:
            """What the firmest claimant cannot reach from its head goes to the next."""

            def add_rival(taken: Any, other: Any) -> tuple[Any, bool]:
                return np.maximum(taken, moved(ranks[other][3:], to_photo[other], to_photo[number], size)[0]), False

            taken = fold(add_rival, rivals_of(number, boxes), body * 0 + BEYOND)
            is_free = ~grown(taken > 0, 1) & (body > second)
            return joined_to_head(np.minimum(np.minimum(body, -head), np.where(is_free, body, body - first)), number)

        own = either(((body > 0) & (won <= 0)).any(), with_unreached, lambda: won)
        return np.stack([own, np.maximum(head, first), body])

    return Bodies(each(share_of, heads.numbers), to_photo)
