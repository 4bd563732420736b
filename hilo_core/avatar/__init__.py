"""The game character: rest pose, weights, UVs, textures and glTF."""
