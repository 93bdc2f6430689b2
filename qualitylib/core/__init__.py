"""Errors, enums, small value types, array helpers and safe writes, for every other folder."""
