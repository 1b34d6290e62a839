"""Plain records that pass from the analysis to the reports. Imports nothing numeric."""
