"""Seeded damage to an image, with the truth known by design."""
