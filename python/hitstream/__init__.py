"""Hitstream from Python."""
