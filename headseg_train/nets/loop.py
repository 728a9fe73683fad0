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

_SECONDS_BETWEEN_CHECKPOINTS = 20
_WARM_UP = 0.05


class Task(Protocol):
    def example(self, rng: np.random.Generator) -> tuple[np.ndarray, ...]: ...

    def loss(self, model: nn.Module, batch: Sequence[torch.Tensor]) -> torch.Tensor: ...


@dataclass(frozen=True)
class Schedule:
    title: str
    steps: int
    batch_size: int
    learning_rate: float


def train(
    model: nn.Module,
    task: Task,
    schedule: Schedule,
    *,
    encoder_pace: float,
    keep_statistics: bool,
    seed: int,
    checkpoint: Path,
) -> None:
    """Trains `model` in place. A batch depends on the seed and the step alone, so a resumed run is the same run."""
    title, steps, batch_size, learning_rate = astuple(schedule)
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    model.to(device, memory_format=torch.channels_last).train(not keep_statistics)  # type: ignore[call-overload]
    torch.set_flush_denormal(True)  # tiny gradients would slow a CPU down
    optimizer = torch.optim.AdamW(_parameter_groups(model, encoder_pace), fused=True)
    done = 0
    if checkpoint.exists():
        saved = torch.load(checkpoint, map_location=device, weights_only=True)
        model.load_state_dict(saved["model"])
        optimizer.load_state_dict(saved["optimizer"])
        done = saved["done"]
        title += f" (resumed at step {done})"

    saved_at = time.monotonic()
    for step in track(range(done, steps), title, total=steps - done):
        rng = np.random.default_rng([seed, step])
        examples = [task.example(rng) for _ in range(batch_size)]
        batch = [torch.from_numpy(np.stack(part)).to(device) for part in zip(*examples, strict=True)]
        batch[0] = batch[0].contiguous(memory_format=torch.channels_last)
        progress = (step + 0.5) / steps
        for group in optimizer.param_groups:
            group["lr"] = learning_rate * group["pace"] * min(progress / _WARM_UP, (1 - progress) / (1 - _WARM_UP))
        with torch.autocast(device.type, torch.bfloat16, enabled=_has_fast_bfloat16(device)):
            loss = task.loss(model, batch)
        if not loss.isfinite():
            raise HeadsegError(f"training diverged at step {step}; lower `learning_rate` under [training]")
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 2.0, foreach=True)
        optimizer.step()
        if step + 1 == steps or time.monotonic() - saved_at > _SECONDS_BETWEEN_CHECKPOINTS:
            _save(checkpoint, {"model": model.state_dict(), "optimizer": optimizer.state_dict(), "done": step + 1})
            saved_at = time.monotonic()
    torch.set_flush_denormal(False)
    model.cpu().eval()


def _parameter_groups(model: nn.Module, encoder_pace: float) -> list[dict[str, object]]:
    groups: dict[tuple[float, float], list[nn.Parameter]] = {}
    for name, parameter in model.named_parameters():
        pace = encoder_pace if "encoder." in name else 1.0
        groups.setdefault((pace, 0.05 if parameter.ndim > 1 else 0.0), []).append(parameter)
    return [{"params": group, "pace": pace, "weight_decay": decay} for (pace, decay), group in groups.items()]


def _has_fast_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()


def _save(checkpoint: Path, state: dict[str, object]) -> None:
    checkpoint.parent.mkdir(parents=True, exist_ok=True)
    partial = checkpoint.with_suffix(".partial")
    torch.save(state, partial)
    partial.replace(checkpoint)
