"""The stages as Prefect tasks: cached, retried, and spread over Dask workers."""
