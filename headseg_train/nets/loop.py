"""The training loop: seeded, and resumable from a checkpoint."""

import time
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Protocol

import numpy as np
import torch
from torch import nn

from headseg_runtime.errors import HeadsegError
from headseg_runtime.support.progress import track

from .optimizer import make_optimizers

_SECONDS_BETWEEN_CHECKPOINTS = 20
_WARM_UP = 0.05


class Task(Protocol):
    def example(self, rng: np.random.Generator, progress: float) -> tuple[np.ndarray, ...]: ...

    def loss(self, model: nn.Module, batch: Sequence[torch.Tensor], progress: float) -> torch.Tensor: ...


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


def train(model: nn.Module, task: Task, schedule: Schedule, checkpoint: Path) -> None:
    """Trains `model` in place. A batch depends on the seed and the step alone, so a resumed run is the same run."""
    title, steps, batch_size, learning_rate, encoder_pace, keep_statistics, seed = astuple(schedule)
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    model.to(device, memory_format=torch.channels_last).train(not keep_statistics)  # type: ignore[call-overload]
    torch.set_flush_denormal(True)  # tiny gradients would slow a CPU down
    in_bfloat16 = _has_fast_bfloat16(device)
    optimizers = make_optimizers(model, encoder_pace, torch.bfloat16 if in_bfloat16 else torch.float32)
    done = 0
    if checkpoint.exists():
        saved = torch.load(checkpoint, map_location=device, weights_only=True)
        model.load_state_dict(saved["model"])
        for optimizer, state in zip(optimizers, saved["optimizers"], strict=True):
            optimizer.load_state_dict(state)
        done = saved["done"]
        title += f" (resumed at step {done})"

    saved_at = time.monotonic()
    for step in track(range(done, steps), title, total=steps - done):
        rng, progress = np.random.default_rng([seed, step]), (step + 0.5) / steps
        examples = [task.example(rng, progress) for _ in range(batch_size)]
        batch = [torch.from_numpy(np.stack(part)).to(device) for part in zip(*examples, strict=True)]
        batch[0] = batch[0].contiguous(memory_format=torch.channels_last)
        for group in (group for optimizer in optimizers for group in optimizer.param_groups):
            group["lr"] = learning_rate * group["pace"] * min(progress / _WARM_UP, (1 - progress) / (1 - _WARM_UP))
        with torch.autocast(device.type, torch.bfloat16, enabled=in_bfloat16):
            loss = task.loss(model, batch, progress)
        if not loss.isfinite():
            raise HeadsegError(f"training diverged at step {step}; lower `learning_rate` under [training]")
        model.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 2.0, foreach=True)
        for optimizer in optimizers:
            optimizer.step()
        if step + 1 == steps or time.monotonic() - saved_at > _SECONDS_BETWEEN_CHECKPOINTS:
            states = [optimizer.state_dict() for optimizer in optimizers]
            _save(checkpoint, {"model": model.state_dict(), "optimizers": states, "done": step + 1})
            saved_at = time.monotonic()
    torch.set_flush_denormal(False)
    model.cpu().eval()


def _has_fast_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()


def _save(checkpoint: Path, state: dict[str, object]) -> None:
    checkpoint.parent.mkdir(parents=True, exist_ok=True)
    partial = checkpoint.with_suffix(".partial")
    torch.save(state, partial)
    partial.replace(checkpoint)
