"""Manifest formats, each read into the same rows: CSV and TSV, JSON lines, and Lhotse."""
