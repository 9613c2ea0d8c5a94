"""Parallel work over shards: a process pool, array jobs, and Dask on a cluster."""
