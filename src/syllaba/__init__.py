"""Speech recognisers for languages in which "word" is a poor unit."""
