"""One analysis from typed columns to finished tables. Shared by the rules and `compare`."""
