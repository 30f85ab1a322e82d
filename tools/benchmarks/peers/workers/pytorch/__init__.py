"""LR, FM and DeepFM in PyTorch, written for speed: no autograd, one update a distinct id."""
