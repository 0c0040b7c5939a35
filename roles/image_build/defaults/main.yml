---
image_build_output: debian.img
image_build_mirror:
image_build_packages: []
image_build_components: []
image_build_script:
