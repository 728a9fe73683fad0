"""An evaluation in words and tables, for the terminal, Markdown and the report alike."""

from ..text_tables import Table, aligned, markdown_table, markdown_text
from .evaluate import Evaluation, Row, describe_left_out
from .scoring import Summary


def summary_table(evaluation: Evaluation, names: list[str]) -> Table:
    def cells(summary: Summary) -> list[str]:
        scores = [summary.iou, summary.iou_p5, summary.boundary_f, summary.eye_error]
        return [*map(_figure, scores), f"{summary.milliseconds:.1f}", str(summary.failures)]

    summaries = filter(None, [evaluation.summary, evaluation.other])
    header = ["bundle", "IoU", "5th percentile", "boundary F", "eye error", "ms", "failures"]
    return [header, *([name, *cells(summary)] for name, summary in zip(names, summaries, strict=True))]


def photo_table(rows: list[Row]) -> Table:
    compared = any(row.other for row in rows)
    table = [["annotation", "IoU", *["change"] * compared, "boundary F", "eye error", "ms"]]
    for row in rows:
        score = row.score
        figures = [*[f"{row.change:+.3f}"] * compared, _figure(score.boundary_f), _figure(score.eye_error)]
        table.append(
            [row.name, "failed" if score.failure else _figure(score.iou), *figures, f"{score.milliseconds:.1f}"]
        )
    return table


def sentences(evaluation: Evaluation) -> list[str]:
    lines = [f"Scored {len(evaluation.rows)} heads; {describe_left_out(evaluation.left_out)}."]
    if evaluation.other:
        low, high = evaluation.change_interval
        better, worse = (sum(sign * row.change > 0.01 for row in evaluation.rows) for sign in (1, -1))
        lines.append(
            f"IoU changed by {evaluation.change:+.4f} (95% interval {low:+.4f} to {high:+.4f}); "
            f"{better} got better and {worse} worse by over 0.01."
        )
    return lines


def as_text(evaluation: Evaluation, names: list[str]) -> str:
    worst = aligned(photo_table(evaluation.worst(5)))
    return "\n\n".join(
        [aligned(summary_table(evaluation, names)), "\n".join(sentences(evaluation)), f"Worst:\n{worst}"]
    )


def as_markdown(evaluation: Evaluation, names: list[str], failed_gates: list[str]) -> str:
    parts = [f"**Gate failed:** {markdown_text(reason)}" for reason in failed_gates]
    parts += [markdown_table(summary_table(evaluation, names)), *map(markdown_text, sentences(evaluation))]
    return "\n\n".join(["## headseg", *parts, "### Worst", markdown_table(photo_table(evaluation.worst(5)))])


def _figure(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}"
