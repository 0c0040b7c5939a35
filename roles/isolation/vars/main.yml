---
__isolation_packages:
  - python3-venv
  - python3-packaging
  - python3-fastapi
  - python3-uvicorn
  - python3-cryptography
  - python3-prometheus-client
  - python3-sushy
  - python3-paramiko
  - ansible-core
  - ipmitool
  - openssh-client
__isolation_home: /var/lib/bolted-isolation
__isolation_database: "{{ __isolation_home }}/isolation.db"
__isolation_command: >-
  /opt/bolted/venv/bin/python -m isolation --config /etc/bolted-isolation --database {{ __isolation_database }}
# It is on the controller, and says that this site has had a database.
__isolation_marker: "{{ isolation_site.folder }}/isolation/deployed"
__isolation_usual_firmware: "{{ lookup('ansible.builtin.env', 'BOLTED_HOME') | default('~/.config/bolted', true) }}/firmware"
__isolation_is_signed: >-
  {{ (isolation_site.gateways | list + (['localhost'] if isolation_site.machines else [])) | map('extract', hostvars)
     | map(attribute='gateway_firmware', default=__isolation_usual_firmware)
     | map('expanduser') | product(['linuxboot.signed.efi']) | map('path_join') | select('file') | length > 0 }}

# All of the collection that the service runs.
__isolation_switch_files:
  - roles/switch/defaults/main.yml
  - roles/switch/tasks/apply.yml
  - plugins/action/switch_state.py
  - plugins/modules/switch_state.py
  - plugins/module_utils/switch
__isolation_collections: "{{ isolation_site.switches.values() | map(attribute='collections') | flatten | unique }}"
