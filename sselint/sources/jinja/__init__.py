"""Jinja templates, evaluated as data. What cannot be worked out is printed as it is written."""
