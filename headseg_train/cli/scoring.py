"""`eval`."""

from typing import Annotated

import typer

from headseg_runtime.cli.base import GATE_FAILED, Config, Jobs, Json, MethodOption, Scheduler, print_json
from headseg_runtime.errors import SettingsError, StoreError

from .options import Annotations, Ref, Report, SkipInvalid, write_report


def eval_(
    ref: Ref,
    annotations: Annotations,
    against: Annotated[
        str | None, typer.Option(metavar="REF", help="Compare with this bundle, photo by photo.")
    ] = None,
    min_iou: Annotated[float | None, typer.Option(min=0, max=1, help="Exit 1 if the mean IoU is lower.")] = None,
    max_drop: Annotated[
        float | None, typer.Option(min=-1, max=1, help="Exit 1 if it is further below that of --against.")
    ] = None,
    method: MethodOption = None,
    report: Report = None,
    markdown: Annotated[bool, typer.Option("--markdown", help="Print Markdown, for a job summary.")] = False,
    skip_invalid: SkipInvalid = False,
    config: Config = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    as_json: Json = False,
) -> None:
    """Score a bundle on annotated photos that it was not fitted on."""
    from headseg_runtime import Segmenter
    from headseg_runtime.bundle.refs import label
    from headseg_runtime.support.parallel import Workers

    from ..evaluation import gating, tables
    from ..evaluation.evaluate import evaluate
    from ..registry.transfer import find
    from ..report.bundle_section import bundle_section
    from ..report.evaluation_section import evaluation_section
    from ..settings import load_settings

    if max_drop is not None and against is None:
        raise SettingsError("--max-drop needs --against")
    refs = [ref] if against is None else [ref, against]
    names, found, labels = list(map(label, refs)), list(map(find, refs)), load_settings(config).labels
    segmenters = [Segmenter(one.bundle) for one in found]
    evaluation = evaluate(segmenters, annotations, labels, method=method, workers=Workers(jobs, scheduler))
    thresholds = {key: value for key, value in (("min_iou", min_iou), ("max_drop", max_drop)) if value is not None}
    refusal = gating.refusal_of(evaluation, annotations, is_gate=bool(thresholds), skip_invalid=skip_invalid)
    failed = ["some of its files cannot be scored"] if refusal else evaluation.failed_gates(min_iou, max_drop)
    if found[0].store and (thresholds or not refusal):
        record = gating.record_of(evaluation, segmenters, segmenters[0].choose_method(method), thresholds, failed)
        try:
            found[0].store.add_gate(found[0].bundle.digest, record)
        except StoreError as error:
            typer.echo(f"The result is not recorded: {error}", err=True)
    if refusal:
        raise refusal
    if report:
        parts = evaluation_section(evaluation, names, failed, labels) + bundle_section(segmenters[0].bundle)
        write_report(report, " against ".join(names), parts)
    if as_json:
        print_json({"digest": segmenters[0].bundle.digest, "failed_gates": failed} | evaluation.as_json())
    else:
        typer.echo(tables.as_markdown(evaluation, names, failed) if markdown else tables.as_text(evaluation, names))
    for reason in failed:
        typer.echo(f"gate failed: {reason}", err=True)
    if failed:
        raise typer.Exit(GATE_FAILED)
