"""The pipeline's stages: plain functions that read earlier stages' folders and fill an empty one, `out`."""
