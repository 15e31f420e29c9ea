"""From topic shares to ranked, calibrated labels."""
