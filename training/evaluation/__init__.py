"""Measures the weights on people that no training run has seen."""
