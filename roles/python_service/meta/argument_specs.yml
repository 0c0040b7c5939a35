---
argument_specs:
  main:
    short_description: Install a Python service
    options:
      python_service_name:
        type: str
        description: The folder in services/.
        required: true
      python_service_requirements:
        type: path
        description: A requirements file with hashes.
        required: true
