"""Words against hybrids of words and pseudo-morphemes (PMs), after Thangthai et al. (2013)."""
