"""The settings of the process under which PyTorch is fastest."""

import ctypes

import torch


def set_up(threads: int) -> None:
    _keep_freed_memory()
    torch.set_flush_denormal(True)  # Before the pool starts, so that its threads inherit it.
    torch.set_num_threads(threads)


def _keep_freed_memory() -> None:
    """Otherwise glibc gives a step's tensors back to the kernel, and each step faults them in."""
    trim_threshold, mmap_threshold = -1, -3  # From malloc.h.
    libc = ctypes.CDLL(None)
    libc.mallopt(trim_threshold, 1 << 30)
    libc.mallopt(mmap_threshold, 32 << 20)
