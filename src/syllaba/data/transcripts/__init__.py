"""Readers of timed and structured text: subtitles, TextGrids, label files and JSON lines."""
