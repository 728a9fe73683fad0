"""From annotation files to the samples that a build fits on."""
