---
argument_specs:
  main:
    short_description: List images
    description: >-
      Shows the project's images, the public images and other projects' offers. It also leaves them in
      image_list_result.images.
    examples: |
      - name: List the images
        ansible.builtin.import_role:
          name: bolted.metal.image_list
    options:
      image_list_site:
        type: str
        description: Which site in sites.yml to use, if that file lists several.
