"""The training loop: seeded, and resumable from a checkpoint."""

import copy
import io
import sys
import time
from collections.abc import Callable
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import nn
from torch.optim.swa_utils import get_ema_multi_avg_fn

from headseg_runtime.errors import HeadsegError
from headseg_runtime.support.files import write_atomically
from headseg_runtime.support.progress import track

from ..provenance import CurvePoint
from .batches import Batches, Task, composing_processes
from .devices import fastest_device
from .optimizer import make_optimizers

_SECONDS_BETWEEN_CHECKPOINTS = 20
_WARM_UP = 0.05
# The optimizers' first steps are blind. At full size they wreck a network whose batch statistics cannot follow.
_LEAST_WARM_UP_STEPS = 20
_POINTS = 20
# The averaged weights look back over about this share of the steps.
_AVERAGED = 0.03


@dataclass(frozen=True)
class Schedule:
    title: str
    steps: int
    batch_size: int
    learning_rate: float
    encoder_pace: float = 1.0
    """The share of the learning rate that the encoder gets."""
    keep_statistics: bool = False
    seed: int = 0
    averages_all: bool = False
    """Whether the averaged weights look back to the start, which keeps a few photos from being learnt by heart."""
    may_keep_start: bool = False
    """Whether the weights at the start are kept if none validate better."""


class Run(NamedTuple):
    curve: tuple[CurvePoint, ...]
    kept_start: bool


class _BestAverage(nn.Module):
    """A running average of a model's weights, and the one among those that has scored best."""

    score: torch.Tensor
    step: torch.Tensor

    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.running, self.best = copy.deepcopy(model).eval(), copy.deepcopy(model).eval()
        self.register_buffer("score", torch.tensor(-np.inf))
        self.register_buffer("step", torch.tensor(-1))

    def add(self, model: nn.Module, share: float) -> None:
        means, weights = (
            [tensor for tensor in (*one.parameters(), *one.buffers()) if tensor.is_floating_point()]
            for one in (self.running, model)
        )
        get_ema_multi_avg_fn(1 - share)(means, weights, None)

    def judge(self, validate: Callable[[nn.Module], float], step: int) -> float:
        if (score := validate(self.running)) >= self.score:
            self.best.load_state_dict(self.running.state_dict())
            self.score.fill_(score)
            self.step.fill_(step)
        return score


def train(
    model: nn.Module,
    task: Task,
    schedule: Schedule,
    checkpoint: Path,
    validate: Callable[[nn.Module], float] | None = None,
) -> Run:
    """Trains `model` in place. A batch depends on the seed and the step alone, so a resumed run is the same run.

    With `validate`, the result is the average of weights that it scored highest.
    """
    title, steps, batch_size, learning_rate, encoder_pace, keep_statistics, seed, *_ = astuple(schedule)
    device = fastest_device()
    model.to(device, memory_format=torch.channels_last).train(not keep_statistics)  # type: ignore[call-overload]
    torch.set_flush_denormal(True)  # tiny gradients would slow a CPU down
    in_bfloat16 = _has_fast_bfloat16(device)
    optimizers = make_optimizers(model, encoder_pace, torch.bfloat16 if in_bfloat16 else torch.float32)
    done, average = 0, _BestAverage(model).to(device)
    curve = [CurvePoint(step=0, loss=None, iou=round(average.judge(validate, 0), 4) if validate else None)]
    if not schedule.may_keep_start:
        average.score.fill_(-np.inf)
    losses: list[float] = []
    if checkpoint.exists():
        saved = torch.load(checkpoint, map_location=device, weights_only=True)
        model.load_state_dict(saved["model"])
        for optimizer, state in zip(optimizers, saved["optimizers"], strict=True):
            optimizer.load_state_dict(state)
        average.load_state_dict(saved["average"])
        done, losses, curve = saved["done"], saved["losses"], [*map(CurvePoint.model_validate, saved["curve"])]
        title += f" (resumed at step {done})"

    saved_at, warm_up_steps = time.monotonic(), max(_WARM_UP * steps, _LEAST_WARM_UP_STEPS * keep_statistics)
    batches = Batches(task, batch_size, steps, seed)
    loaded = batches.on(device, done, composing_processes(device))
    for step, batch in track(enumerate(loaded, done), title, total=steps - done, status=lambda: _in_words(curve[-1])):
        progress = batches.progress(step)
        pace = min((step + 0.5) / warm_up_steps, (1 - progress) / (1 - _WARM_UP))
        for group in (group for optimizer in optimizers for group in optimizer.param_groups):
            group["lr"] = learning_rate * group["pace"] * pace
        with torch.autocast(device.type, torch.bfloat16, enabled=in_bfloat16):
            loss = task.loss(model, batch, progress)
        if not loss.isfinite():
            raise HeadsegError(f"training diverged at step {step}; lower `learning_rate` under [training]")
        model.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 2.0, foreach=True)
        for optimizer in optimizers:
            optimizer.step()
        losses.append(loss.item())
        if validate:
            looks_back = step + 1 if schedule.averages_all else max(min(step / 4, _AVERAGED * steps), 1)
            average.add(model, 1 / looks_back)
        if (step + 1) * _POINTS // steps > step * _POINTS // steps:
            score = round(average.judge(validate, step + 1), 4) if validate else None
            curve.append(CurvePoint(step=step + 1, loss=round(float(np.mean(losses)), 4), iou=score))
            losses.clear()
            if validate:
                print(f"step {step + 1} of {steps}: {_in_words(curve[-1])}", file=sys.stderr)
        if step + 1 == steps or time.monotonic() - saved_at > _SECONDS_BETWEEN_CHECKPOINTS:
            states = [optimizer.state_dict() for optimizer in optimizers]
            weights = {"model": model.state_dict(), "average": average.state_dict()}
            points = [point.model_dump() for point in curve]
            _save(checkpoint, weights | {"optimizers": states, "done": step + 1, "losses": losses, "curve": points})
            saved_at = time.monotonic()
    torch.set_flush_denormal(False)
    if validate:
        model.load_state_dict(average.best.state_dict())
    model.cpu().eval()
    return Run(tuple(curve), kept_start=int(average.step) == 0)


def _in_words(point: CurvePoint) -> str:
    figures = {"loss": point.loss, "IoU": point.iou}
    return ", ".join(f"{name} {value:.3f}" for name, value in figures.items() if value is not None)


def _has_fast_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()


def _save(checkpoint: Path, state: dict[str, object]) -> None:
    stream = io.BytesIO()
    torch.save(state, stream)
    write_atomically(checkpoint, stream.getvalue(), replace=True)
