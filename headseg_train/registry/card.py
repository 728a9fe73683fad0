"""What a manifest says, in words: the model card, and the summary that commands print."""

from headseg_runtime.bundle.manifest import Manifest

from ..text_tables import markdown_table, markdown_text

_GENERAL_LIMITS = [
    "One closed outline for one head, seen roughly from the front. Gaps that the outline encloses count as head.",
    "Scores measure agreement with this bundle's own annotations, so they share those annotations' errors.",
]


def sample_counts(manifest: Manifest) -> dict[str, int]:
    samples = manifest.samples
    return {
        "samples": len(samples),
        "held_out": sum(sample.held_out for sample in samples),
        "without_photo": sum(sample.photo is None for sample in samples),
        "eyes_found": sum(sample.eyes_found for sample in samples),
    }


def facts(manifest: Manifest) -> dict[str, str]:
    counts = sample_counts(manifest)
    notes = {"held_out": "held out", "without_photo": "without a photo", "eyes_found": "with eyes found, not marked"}
    if scores := manifest.scores:
        scored = (
            f"IoU {scores.iou:.3f} (5th percentile {scores.iou_p5:.3f}), boundary F {scores.boundary_f:.3f}; "
            f"{scores.samples} samples, {scores.method} method"
        )
    else:
        reason = "the base was fitted on those photos" if counts["held_out"] else "no photos could be spared"
        scored = f"no scores: {reason}"
    shares = manifest.variance_explained
    return {
        "samples": ", ".join(
            [str(counts["samples"]), *(f"{counts[k]} {note}" for k, note in notes.items() if counts[k])]
        ),
        "shape model": f"{len(shares)} components, {sum(shares):.1%} of the variance explained",
        "network": manifest.network.outcome if manifest.network else "none; the color method only",
        "hold-out": scored,
    }


def model_card(manifest: Manifest) -> str:
    rows = facts(manifest) | {
        "base": manifest.base or "none",
        "built with": ", ".join(f"{name} {version}" for name, version in manifest.libraries.items()),
    }
    sections = {
        "Licences": manifest.licences or ["None stated."],
        "Data and credits": manifest.credits or ["None stated."],
        "Limits": [*manifest.limits, *_GENERAL_LIMITS],
    }
    parts = [
        "# Model card",
        "A headseg bundle. It cuts the head out of a portrait, and holds no photos.",
        markdown_table([["", ""], *map(list, rows.items())]),
    ]
    for title, lines in sections.items():
        parts += [f"## {title}", "\n".join(f"- {markdown_text(line)}" for line in lines)]
    return "\n\n".join(parts) + "\n"
