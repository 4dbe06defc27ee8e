"""Functions from arrays to numbers, one algorithm a file. Free of Django."""
