"""The true rest pose: the dense surface, parted where it touches itself, unposed and closed again."""
