"""Decoding, colour spaces, frames and warps. Nothing here knows what a head is."""
