"""Falconet's one-stage models reimplemented in PyTorch, to compare training steps.

A reference model builds its layers from a model file's weights and settings, and takes its targets
from Falconet's loss. Targets and other constants are prepared outside the timed step, which favors
PyTorch.
"""
