"""Properties, preferences, operators and panels."""
