"""Tell an operator how a gallery stands, and what to fix first."""
