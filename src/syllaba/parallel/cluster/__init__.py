"""Dask workers on Slurm, Grid Engine or PBS.

    step (client) -- Unix socket --> scheduler daemon -- TLS --> worker --> task process

One daemon, with Dask's scheduler and the autoscaler, serves all steps of a run, so a step neither
imports Dask nor submits jobs. A worker starts a new task process per step, so no cache outlives it.
"""
