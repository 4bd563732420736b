"""Motion clips on the SMPL-X skeleton."""
