"""Users' files and data frames, in and out. Rows exist only here."""
