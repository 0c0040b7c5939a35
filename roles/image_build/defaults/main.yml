---
image_build_output: debian.img
image_build_mirror:
