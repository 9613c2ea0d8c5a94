"""Thai: text without spaces, cut into words and written syllables, and read with tones."""
