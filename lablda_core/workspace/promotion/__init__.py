"""Whether a new model may replace the current one, judged on evidence that a bad export cannot spoil."""
