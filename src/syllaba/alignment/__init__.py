"""Alignment diagnostics: pronunciation variant counts and phone durations."""
