"""Reads untrusted disk images, and the kernels in them. Nothing is mounted or run."""
