"""UV islands, and the colour and normal maps that lie on them."""
