"""Face matchers, their templates and their scores."""

# Here, so that the command's help can name it without loading a matcher's libraries.
DEFAULT_MATCHER = "qualitylib"
