"""The Prefect server that lablda brings along, for users who have none of their own."""
