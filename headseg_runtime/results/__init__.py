"""From a head to the files that the commands and the editor write."""
