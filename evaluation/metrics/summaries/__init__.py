"""From stored scores to the rows of the report."""
