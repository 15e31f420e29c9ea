"""Which words earned each label."""
