"""A task's examples as batches. A batch depends on the seed and the step alone, so a resumed run is the same run."""

import os
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import torch
from torch import nn
from torch.utils.data import DataLoader, Dataset, default_collate


class Task(Protocol):
    def example(self, rng: np.random.Generator, progress: float) -> tuple[np.ndarray, ...]: ...

    def loss(self, model: nn.Module, batch: Sequence[torch.Tensor], progress: float) -> torch.Tensor: ...


@dataclass(frozen=True)
class Batches(Dataset):
    task: Task
    size: int
    steps: int
    seed: int

    def progress(self, step: int) -> float:
        return (step + 0.5) / self.steps

    def __getitem__(self, step: int) -> list[tuple[np.ndarray, ...]]:
        rng = np.random.default_rng([self.seed, step])
        return [self.task.example(rng, self.progress(step)) for _ in range(self.size)]

    def on(self, device: torch.device, first: int, processes: int) -> Iterator[list[torch.Tensor]]:
        """From step `first`. Other `processes` compose them, or with 0 this one does."""
        loader = DataLoader(
            self,
            batch_size=None,
            sampler=range(first, self.steps),
            collate_fn=_stacked_in_halves if processes else _stacked,
            num_workers=processes,
            # Forked processes share the photos, where others would each get a copy.
            multiprocessing_context="fork" if processes else None,
            pin_memory=device.type == "cuda",
        )
        for parts in loader:
            batch = [part.to(device, non_blocking=True) for part in parts]
            batch = [part.float() if part.is_floating_point() else part for part in batch]
            if batch[0].ndim == 5:  # each example is several pieces of one picture
                batch = [part.flatten(0, 1) for part in batch]
            yield [batch[0].contiguous(memory_format=torch.channels_last), *batch[1:]]


def composing_processes(device: torch.device) -> int:
    """A GPU needs the other cores to keep it busy. Only Linux forks safely."""
    return (os.process_cpu_count() or 1) - 1 if device.type == "cuda" and sys.platform == "linux" else 0


def _stacked(examples: list[tuple[np.ndarray, ...]]) -> list[torch.Tensor]:
    return [torch.from_numpy(np.stack(part)) for part in zip(*examples, strict=True)]


def _stacked_in_halves(examples: list[tuple[np.ndarray, ...]]) -> list[torch.Tensor]:
    """Passing a batch between processes is the slowest step, and 16 bits are enough for a picture."""
    tensors = [[torch.from_numpy(np.asarray(array, order="C")) for array in example] for example in examples]
    return default_collate([[one.half() if one.is_floating_point() else one for one in each] for each in tensors])
