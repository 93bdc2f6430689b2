"""The inspection network: `python -m training.inspection`."""
