"""What users ask for: each job is one function that returns a typed result."""
