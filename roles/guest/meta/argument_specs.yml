---
argument_specs:
  main:
    short_description: Run a virtual machine whose TPM is rooted in its member's
    description: >-
      Runs one virtual machine on each member in the play, and admits it to the enclave through the gate.
    examples: |
      - name: Run a machine for the builds
        ansible.builtin.import_role:
          name: bolted.metal.guest
        vars:
          guest_name: builds
          guest_memory: 8G
    options:
      guest_name:
        type: raw
        description: The guest's name on its member, of up to 16 letters, digits and hyphens.
        required: true
      guest_image:
        type: raw
        description: The image that its disk is made from. The default is that of its member.
      guest_memory:
        type: raw
        description: Its memory. The default is 2G, and the least is 512M.
      guest_cpus:
        type: raw
        description: How many CPUs it has. The default is 1.
      guest_disk_size:
        type: raw
        description: The size of its disk. The default is 20G.
      guest_kernel_arguments:
        type: raw
        description: Further arguments for its kernel.
      guest_secrets:
        type: raw
        description: The guest's own secrets, in the form of enclave_secrets.
      guest_state:
        type: raw
        description: With present, which is the default, it runs. With absent, it is shut down, and its disk is kept.
