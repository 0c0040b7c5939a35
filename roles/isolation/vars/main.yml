---
__isolation_packages:
  - python3-venv
  - python3-packaging
  - python3-fastapi
  - python3-uvicorn
  - python3-cryptography
  - ansible-core
  - openssh-client
__isolation_collection: /opt/bolted/ansible_collections/bolted/metal
# All of the collection that the service runs.
__isolation_switch_files:
  - roles/switch/defaults/main.yml
  - roles/switch/tasks/apply.yml
  - roles/switch/tasks/ovs/apply.yml
  - plugins/modules/ovs_ports.py
  - plugins/module_utils/switch/ovs.py
