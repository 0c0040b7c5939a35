---
argument_specs:
  main:
    short_description: Build a Debian 13 image
    description: >-
      Builds a Debian 13 disk image on the controller, as root, with any extra packages and a customising script.
    examples: |
      - name: Build an image that can be benchmarked
        ansible.builtin.import_role:
          name: bolted.metal.image_build
        vars:
          image_build_output: debian.img
          image_build_packages: [fio, iperf3]
    options:
      image_build_output:
        type: path
        description: The file to write. If it exists and was built from the same packages and script, it is kept.
        default: debian.img
      image_build_mirror:
        type: str
        description: The URL of a Debian mirror. The default is the one that the controller's apt uses.
      image_build_packages:
        type: list
        elements: str
        description: More Debian packages to install, each as NAME, NAME=VERSION or NAME/backports.
        default: []
      image_build_components:
        type: list
        elements: str
        description: >-
          The parts of Debian's archive to use besides main. Microcode and NICs' firmware are in non-free-firmware.
        default: []
      image_build_script:
        type: path
        description: >-
          A script on the controller, which runs as root inside the new system once the packages are installed.
