"""Models that run on this machine. These modules are light to import: torch loads at the first call."""
