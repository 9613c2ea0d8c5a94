"""Neural acoustic models. No other package imports PyTorch."""
