"""HiLo's occupancy field and its surface: Fit -> Field -> Surface."""
