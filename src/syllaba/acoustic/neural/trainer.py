"""The training loop of every neural network: AdamW, a one-cycle schedule, and checkpoints.

A batch has a fixed number of parts. Each part's gradient is computed on one thread, and the parts
are summed in order, so the result does not depend on the thread count.
"""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from syllaba.acoustic.neural.runtime import torch
from syllaba.kaldi.formats import Doubles, Floats
from syllaba.parallel.workers import log_info, track_progress

Parameters = dict[str, torch.Tensor]
# Maps the parameters, the step index and the part index to the mean loss of that part.
LossFunction = Callable[[Parameters, int, int], torch.Tensor]
CHECKPOINT_FILE = "checkpoint.pt"
CHECKPOINT_INTERVAL_SECONDS = 20.0
ADAM_BETAS = (0.9, 0.98)
STEPS_PER_LOSS_ENTRY = 50


@dataclass(frozen=True)
class Schedule:
    step_count: int
    part_count: int
    peak_learning_rate: float
    warmup_fraction: float
    weight_decay: float

    def get_learning_rate(self, step_index: int) -> float:
        completed = (step_index + 0.5) / self.step_count
        rising, falling = (
            completed / self.warmup_fraction,
            (1 - completed) / (1 - self.warmup_fraction),
        )
        return self.peak_learning_rate * min(rising, falling)


def compute_log_priors(pdf_counts: Doubles) -> Floats:
    """Return the log of each pdf's relative frequency, with add-one smoothing."""
    log_priors: Floats = np.log((pdf_counts + 1) / (pdf_counts + 1).sum()).astype(np.float32)
    return log_priors


def _save_checkpoint(path: Path, state: dict[str, Any]) -> None:
    torch.save(state, draft := path.with_suffix(".tmp"))
    draft.replace(path)


def train_parameters(
    initial_parameters: Parameters,
    compute_loss: LossFunction,
    schedule: Schedule,
    checkpoint_directory: Path,
    thread_count: int,
    device: str,
) -> tuple[Parameters, list[float]]:
    """Return the trained parameters, on the CPU, and the mean loss of every 50 steps.

    `compute_loss` must be thread-safe, and draw random numbers from its two indices alone.
    """
    checkpoint_path, state = checkpoint_directory / CHECKPOINT_FILE, {}
    if checkpoint_path.exists():
        state = torch.load(checkpoint_path, "cpu", weights_only=True)
        log_info(f"  resuming after step {len(state['losses'])} of {schedule.step_count}")
    losses: list[float] = state.get("losses", [])
    parameters = {
        name: tensor.detach().to(device, copy=True).requires_grad_()
        for name, tensor in state.get("parameters", initial_parameters).items()
    }
    tensors = list(parameters.values())
    optimizer = torch.optim.AdamW(
        tensors, betas=ADAM_BETAS, weight_decay=schedule.weight_decay, fused=True
    )
    if state:
        optimizer.load_state_dict(state["optimizer"])

    def compute_gradients(step_index: int, part_index: int) -> tuple[torch.Tensor, ...]:
        loss = compute_loss(parameters, step_index, part_index) / schedule.part_count
        return loss.detach(), *torch.autograd.grad(loss, tensors)

    next_checkpoint_time = time.monotonic() + CHECKPOINT_INTERVAL_SECONDS
    thread_count = thread_count if device == "cpu" else 1
    # Denormal softmax outputs would slow the backward pass. The setting is per thread.
    with ThreadPoolExecutor(thread_count, "trainer", torch.set_flush_denormal, (True,)) as pool:
        for step_index in track_progress(range(len(losses), schedule.step_count), "training steps"):
            parts = pool.map(partial(compute_gradients, step_index), range(schedule.part_count))
            loss, *gradients = (sum(rest, first) for first, *rest in zip(*parts, strict=True))
            for tensor, gradient in zip(tensors, gradients, strict=True):
                tensor.grad = gradient.contiguous()
            optimizer.param_groups[0]["lr"] = schedule.get_learning_rate(step_index)
            optimizer.step()
            losses.append(float(loss))
            if time.monotonic() > next_checkpoint_time:
                state = {"parameters": parameters, "optimizer": optimizer.state_dict()}
                _save_checkpoint(checkpoint_path, state | {"losses": losses})
                next_checkpoint_time = time.monotonic() + CHECKPOINT_INTERVAL_SECONDS
    starts = range(0, len(losses), STEPS_PER_LOSS_ENTRY)
    loss_curve = [float(np.mean(losses[start : start + STEPS_PER_LOSS_ENTRY])) for start in starts]
    return {name: tensor.detach().cpu() for name, tensor in parameters.items()}, loss_curve
