---
argument_specs:
  main:
    short_description: Build a Debian 13 image
    options:
      image_build_output:
        type: path
        description: The file to write. One that exists is kept.
        default: debian.img
      image_build_mirror:
        type: str
        description: The URL of a Debian mirror. The default is the one that the controller's apt uses.
