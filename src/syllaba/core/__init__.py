"""What every step stands on: errors, text files, options, workers and resumable outputs."""
