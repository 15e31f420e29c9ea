"""A model's versions on disk: what each holds, which one is current, and when they go."""

from lablda_core.versions.store import Version, VersionStore

__all__ = ["Version", "VersionStore"]
