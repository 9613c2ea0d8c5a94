"""GMM-HMM training, forced alignment and speaker adaptation."""
