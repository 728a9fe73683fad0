"""The `color` method: the rough stage of Schneider et al."""
