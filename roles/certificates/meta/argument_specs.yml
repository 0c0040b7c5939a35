---
argument_specs:
  main:
    short_description: Issue certificates
    description: Makes a certificate authority, and the certificates that it signs, in one folder.
    options:
      certificates_folder:
        type: path
        description: The folder that holds the authority and its certificates.
        required: true
      certificates_authority:
        type: str
        description: The authority's name.
        required: true
      certificates_issue:
        type: list
        description: The certificates to issue, each as {name, usage, address, owner}.
        elements: dict
        required: true
