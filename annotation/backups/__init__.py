"""Backups: a zip file with manifest.json and one JSON Lines file a table, alike on both databases."""

from annotation.backups.reading import restore_backup
from annotation.backups.writing import write_backup

__all__ = ["restore_backup", "write_backup"]
