"""Files to typed columns, and the count of rows left out."""
