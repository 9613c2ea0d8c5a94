"""A grapheme-to-phoneme model of decision trees, trainable for any language."""
