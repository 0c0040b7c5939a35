"""Importing, listing and offering images."""
