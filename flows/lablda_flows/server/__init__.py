"""The Prefect server that lablda brings along, for users who have none of their own."""

PASSWORD_FILE = "password"
REPORT_ROUTE = "/lablda/reports/{name}/{number}"
