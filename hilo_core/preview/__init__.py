"""Pictures of avatars, drawn without a GPU."""
