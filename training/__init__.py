"""Seeded recipes that rebuild every shipped model from the `fit` split. See docs/training.md."""
