"""PyTorch and the Hugging Face libraries, installed on first use. Import them from here."""

# ruff: noqa: E402

import ctypes
import importlib.util
import os
import subprocess
import sys
from pathlib import Path

from syllaba.core.errors import SyllabaError


def add_package_group(group: str) -> None:
    """Install a group of environment.yml if it is missing, and append it to `sys.path`."""
    command = [sys.executable, f"{os.environ['SYLLABA_ROOT']}/tools/toolchain.py", group]
    # Within a step, descriptor 2 is the log, and only sys.stderr reaches the terminal.
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        for line in process.stderr or ():
            print(line.decode(errors="replace"), end="", file=sys.stderr, flush=True)
        directory = os.fsdecode(process.stdout.read() if process.stdout else b"").rstrip("\n")
    if process.returncode:
        raise SyllabaError(f"could not install the package group {group} of environment.yml")
    sys.path.append(directory)


if importlib.util.find_spec("torch") is None:
    # The device nodes of NVIDIA's driver on Linux, and its library under WSL.
    _has_gpu = any(map(Path.exists, map(Path, ("/dev/nvidiactl", "/usr/lib/wsl/lib/libcuda.so"))))
    _is_gpu_hidden = os.environ.get("CUDA_VISIBLE_DEVICES") == ""
    add_package_group("neural-cuda" if _has_gpu and not _is_gpu_hidden else "neural-cpu")
# PyTorch's wheel would load the system's libstdc++, which can be too old for Kaldi and soxr.
if (_libstdcxx := Path(sys.prefix, "lib/libstdc++.so.6")).exists():
    ctypes.CDLL(str(_libstdcxx))
# cuBLAS is deterministic only with a fixed workspace.
os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
# Query the GPU without initialising CUDA, which a forked worker could then not use.
os.environ.setdefault("PYTORCH_NVML_BASED_CUDA_CHECK", "1")

import huggingface_hub  # type: ignore[import-not-found]
import safetensors.torch  # type: ignore[import-not-found]
import torch  # type: ignore[import-not-found]
from torch.nn import functional  # type: ignore[import-not-found]

__all__ = ["add_package_group", "functional", "huggingface_hub", "safetensors", "torch"]

# Results depend on the thread count, and an OpenMP thread pool does not survive a fork.
torch.set_num_threads(1)
torch.backends.cudnn.deterministic = True


def select_device() -> str:
    return "cuda" if torch.cuda.is_available() else "cpu"
