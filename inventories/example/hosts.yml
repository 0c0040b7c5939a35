---
# Two racks, each with a pair of leaves. The servers are in group_vars/all.yml.
bolted_switches:
  hosts:
    leaf-a1:
      ansible_host: 10.10.0.2
      switch_driver: eos
      switch_login:
        username: bolted
        password: "{{ vault_switch_password }}"
        enable_password: "{{ vault_enable_password }}"
        host_key: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5ReplaceThisWithALineFromSshKeyscan
    leaf-a2:
      ansible_host: 10.10.0.3
      switch_driver: eos
      switch_login:
        username: bolted
        password: "{{ vault_switch_password }}"
        enable_password: "{{ vault_enable_password }}"
        host_key: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5ReplaceThisWithALineFromSshKeyscan
    leaf-b1:
      ansible_host: 10.10.0.4
      switch_driver: nxos
      switch_login:
        username: bolted
        password: "{{ vault_switch_password }}"
        host_key: ssh-rsa AAAAB3NzaC1yc2EReplaceThisWithALineFromSshKeyscan
    leaf-b2:
      ansible_host: 10.10.0.5
      switch_driver: nxos
      switch_login:
        username: bolted
        password: "{{ vault_switch_password }}"
        host_key: ssh-rsa AAAAB3NzaC1yc2EReplaceThisWithALineFromSshKeyscan

# Every host below is Debian 13, and ansible_host is the address by which the others reach it.
bolted_isolation:
  hosts:
    isolation: {ansible_host: 10.10.0.10}

bolted_ceph:
  hosts:
    ceph1: {ansible_host: 10.10.1.11, ceph_devices: [/dev/disk/by-id/nvme-example-1]}
    ceph2: {ansible_host: 10.10.1.12, ceph_devices: [/dev/disk/by-id/nvme-example-2]}
    ceph3: {ansible_host: 10.10.1.13, ceph_devices: [/dev/disk/by-id/nvme-example-3]}

# They run each project's gateway as a machine. You set up their port channels as trunks.
bolted_gateway_hosts:
  hosts:
    gw1:
      ansible_host: 10.10.2.11
      gateway_host_ports: [{switch: leaf-a1, port: Po48}, {switch: leaf-a2, port: Po48}]
      gateway_host_fence: {agent: fence_ipmilan, ip: 10.10.8.11,
                           username: fence, password: "{{ vault_bmc_password }}", lanplus: true}
    gw2:
      ansible_host: 10.10.2.12
      gateway_host_ports: [{switch: leaf-b1, port: Po48}, {switch: leaf-b2, port: Po48}]
      gateway_host_fence: {agent: fence_ipmilan, ip: 10.10.8.12,
                           username: fence, password: "{{ vault_bmc_password }}", lanplus: true}
  vars:
    gateway_host_trunk: [eno2, eno3]

# The controller. Unless it is named here, Ansible refuses --limit localhost.
ungrouped:
  hosts:
    localhost:
      ansible_connection: local
      ansible_python_interpreter: "{{ ansible_playbook_python }}"
