"""Folds, hands and the face: Surface -> Surface."""
