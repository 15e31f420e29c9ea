"""Pretrained sentence encoders. Only this package imports the libraries of the extra `encoder`."""
