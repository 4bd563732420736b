"""Reading a photo and finding the people in it: file -> Person."""
