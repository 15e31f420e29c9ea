"""From documents to ranked, calibrated labels."""
