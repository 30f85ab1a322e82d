"""Compares the shipped models with PyTorch versions that are written from the papers."""
