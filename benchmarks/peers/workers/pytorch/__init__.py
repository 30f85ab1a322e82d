"""The peers that are built on PyTorch.

train.py times LR, FM and DeepFM written for speed: no autograd, one update a distinct id.
"""
