"""One reader for the files that people have, driven by their column names."""
