"""The stages from a source to a version. `graph.py` wires them, and a runner carries them out."""
