"""Documents for a person to label, and the answers that come back."""
