"""Arrays in, named results out. Nothing here knows about faces or files."""
