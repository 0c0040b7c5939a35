---
argument_specs:
  main:
    short_description: Run a container that has its own secrets and certificate
    description: >-
      Runs one container on each member in the play. It gets its secrets, certificate and volume only if its image,
      command and environment are those that you name.
    examples: |
      - name: Run the web server
        ansible.builtin.import_role:
          name: bolted.metal.container
        vars:
          container_name: web
          container_archive: ~/images/web.tar
          container_digest: "{{ web_digest }}"
    options:
      container_name:
        type: raw
        description: The container's name, of up to 16 letters, digits and hyphens.
        required: true
      container_archive:
        type: raw
        description: A file on the controller that docker save or podman save wrote.
      container_digest:
        type: raw
        description: The image's id, or the digest of its manifest. A tag is refused.
      container_command:
        type: raw
        description: A list of words that takes the place of the image's command, after its entry point.
      container_environment:
        type: raw
        description: Variables to add to the image's own. They are no place for secrets.
      container_ports:
        type: raw
        description: The member's ports that lead to the container, such as 8443, '8443:443' or 53/udp.
      container_secrets:
        type: raw
        description: The container's own secrets, in the form of enclave_secrets.
      container_volume:
        type: raw
        description: An encrypted volume for its data, as {size, path}.
      container_output_to:
        type: raw
        description: An age recipient or a public SSH key, to which its output is encrypted.
      container_state:
        type: raw
        description: With present, which is the default, it runs. With absent, it is removed, and its volume is kept.
