"""Judges one candidate module with pytest, and reports as JSON lines. Driven by src/languages/python/module."""
