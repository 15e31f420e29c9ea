"""A workspace on disk: its layout and locks, the cache, each model's versions, and which one is current."""
