"""Profiles of limits, and the verdict that they give on a quality vector."""
