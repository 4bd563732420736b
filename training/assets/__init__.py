"""Gets the open training assets from their public sources."""
