"""YAML text to validated, frozen specs. Imports nothing numeric."""
