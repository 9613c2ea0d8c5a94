"""N-gram language models: training, interpolation, pruning, ARPA files and evaluation."""
