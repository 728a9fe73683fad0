"""From a frame to the chance of head and of each part: the `network` method."""
