---
argument_specs:
  main:
    short_description: Build the firmware
    description: >-
      Builds LinuxBoot and the early userspace on the controller. The same sources give the same bytes. It can also sign
      the image for Secure Boot, and put a trimmed image into a board's ROM.
    examples: |
      - name: Build the firmware
        ansible.builtin.import_role:
          name: bolted.metal.firmware_build
        vars:
          firmware_build_output: firmware
    options:
      firmware_build_output:
        type: path
        description: The folder to which the firmware is written. The default is firmware/ in BOLTED_HOME.
      firmware_build_cache:
        type: path
        description: The folder in which downloads are kept.
        default: ~/.cache/bolted
      firmware_build_mirror:
        type: str
        description: The URL of a Debian mirror. The default is the one that the controller's apt uses.
      firmware_build_reuse:
        type: bool
        description: Whether to reuse the output of earlier builds. Downloads are reused either way.
        default: true
      firmware_build_save_inputs:
        type: path
        description: A new folder to which every input of the build is copied.
      firmware_build_inputs:
        type: path
        description: A folder of saved inputs to build from, with no network and no earlier build output.
      firmware_build_signing_key:
        type: path
        description: An RSA key in PEM form. The build signs the image with it for Secure Boot, as linuxboot.signed.efi.
      firmware_build_signing_certificate:
        type: path
        description: The certificate of the signing key, in PEM form.
      firmware_build_flash_drivers:
        type: list
        elements: str
        description: >-
          The NIC and disk drivers for a trimmed image that fits a board's flash. That image is built only if you name
          some.
      firmware_build_rom:
        type: path
        description: >-
          A board's UEFI ROM. The build writes a copy with the trimmed image in it to roms/ in the output folder.
      firmware_build_rom_replace:
        type: str
        description: >-
          The application in the ROM whose place the trimmed image takes, by name or GUID. The default is the UEFI
          shell.
      firmware_build_rom_remove:
        type: list
        elements: str
        description: The drivers and applications to remove from the ROM, by name or GUID.
