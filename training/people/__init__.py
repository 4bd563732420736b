"""A seeded generator of dressed, posed and lit people."""
