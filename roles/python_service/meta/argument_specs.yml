---
argument_specs:
  main:
    short_description: Install a Python service
    description: Installs one of services/ with its pinned PyPI packages, and any Ansible content that it runs.
    options:
      python_service_name:
        type: str
        description: The service's folder in services/.
        required: true
      python_service_requirements:
        type: path
        description: A requirements file with hashes.
        required: true
      python_service_root:
        type: path
        description: The folder in which the service and its virtual environment are installed.
        default: /opt/bolted
      python_service_with:
        type: list
        description: Other folders in services/ to install with the service.
        elements: str
        default: []
      python_service_files:
        type: list
        description: Files and folders of this collection that the service also runs.
        elements: str
        default: []
      python_service_collections:
        type: list
        description: Other collections that the service runs.
        elements: str
        default: []
