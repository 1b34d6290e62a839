"""Figures, HTML, PDF, Word, spreadsheets and the R script. Computes no statistics."""
