"""Reproduces the body and the weights in hilo_core/data. Run `python -m training --help`."""
