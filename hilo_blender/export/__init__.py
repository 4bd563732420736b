"""Export works on a copy of the avatar in a scratch scene, so that the artist's scene stays as it was."""
