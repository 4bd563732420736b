"""The SMPL-X skeleton, the body model, skinning and fitting: Cues -> Fit."""
