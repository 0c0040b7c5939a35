"""Remembers the answers of costly functions that always give the same one. Nothing here changes what the code does."""


def replacements(host):
    return []
