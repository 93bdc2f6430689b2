"""Find faces, and analyse each once, on demand, for all elements to share."""
