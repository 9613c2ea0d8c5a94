"""The incremental build: commands, their options, and steps that know what they were made from."""
