"""Documents for a person to label, and the answers that come back."""

SUBJECT, SUBJECT_NAME = "subject", "subject_name"  # columns of the sheet of new subjects
