"""The image networks: Person -> Cues, and the normal maps of the clothed surface."""
