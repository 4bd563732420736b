"""Set Up: the worker's Python environment and the models."""
