"""Reading and writing users' files. Free of Django."""
