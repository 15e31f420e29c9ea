"""What the settings and the model leave open is chosen here, from a sample. In doubt, it is a question."""
