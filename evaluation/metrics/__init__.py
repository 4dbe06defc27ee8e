"""Automatic metrics of candidates. Only `report` and `summaries` import anything heavy."""
