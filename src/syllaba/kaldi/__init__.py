"""The interface to Kaldi: its file formats, its objects and its programs."""
