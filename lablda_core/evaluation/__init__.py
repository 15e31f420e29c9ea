"""How good a model is: its tags on held-out documents, and its topics."""
