"""The experiments of a paper on language models for Call Home Mandarin, on other data."""
