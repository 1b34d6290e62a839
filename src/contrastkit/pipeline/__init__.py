"""The workflow: its plan, its steps, and the results folder that they write."""
