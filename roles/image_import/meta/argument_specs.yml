---
argument_specs:
  main:
    short_description: Import an image
    options:
      image_import_name:
        type: raw
        description: The name that enclaves will know it by.
        required: true
      image_import_file:
        type: path
        description: The image.
        required: true
      image_import_public:
        type: bool
        description: Offer it to every project. Only the provider can.
        default: false
      image_import_site:
        type: str
        description: The site in sites.yml, if that lists several.
