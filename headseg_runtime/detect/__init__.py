"""From a photo to the faces in it, each with its frame."""
