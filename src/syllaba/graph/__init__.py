"""The grammar G and the decoding graph HCLG."""
