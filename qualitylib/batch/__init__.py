"""Many images at once: worker processes, and the jobs that they run."""
