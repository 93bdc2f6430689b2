"""One image in, one result out."""
