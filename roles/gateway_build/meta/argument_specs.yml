---
argument_specs:
  main:
    short_description: Build the image that gateways are cloned from
    description: >-
      Builds the image that gateways are cloned from, on the controller, as root. The image holds the firmware in
      gateway_firmware, and nothing of any site's.
    examples: |
      - name: Build the gateways' image
        ansible.builtin.import_role:
          name: bolted.metal.gateway_build
    options:
      gateway_build_output:
        type: path
        description: >-
          The folder to write. If its image has this release and this firmware, it is kept. The default is gateway/ in
          BOLTED_HOME.
      gateway_build_mirror:
        type: str
        description: The URL of a Debian mirror. The default is the one that the controller's apt uses.
