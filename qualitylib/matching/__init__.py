"""Face matchers, their templates and their scores."""
