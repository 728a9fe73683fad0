"""The face alone, from a portrait on a plain background (Sanderson and Paliwal)."""
