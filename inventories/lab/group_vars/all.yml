---
lab_folder: "{{ lookup('ansible.builtin.env', 'BOLTED_LAB') }}"
ansible_user: root
ansible_python_interpreter: /usr/bin/python3
ansible_pipelining: true
ansible_private_key_file: "{{ lab_folder }}/run/ssh_key"
ansible_ssh_common_args: -F {{ (lab_folder ~ '/run/ssh_config') | quote }}

site_name: lab
site_folder: "{{ lab_folder }}/run/site"
site_vlans: 100-299
site_mtu: 9000
site_networks: {campus: 50}
site_boot_timeout: 900
# These spare an emulated CPU, and are for the lab alone: on a real site, the first three would weaken every member.
site_kernel_arguments: >-
  norandmaps mitigations=off cryptomgr.notests
  modprobe.blacklist=kvm_amd,powernow_k8,acpi_cpufreq,ahci,psmouse,serio_raw,pcspkr,lpc_ich,i2c_i801,sg,evdev
node_enrol_ek_roots: "{{ lab_folder }}/run/ek_roots"
lab_bmc_certificate: "{{ lookup('ansible.builtin.file', lab_folder ~ '/run/bmc.sha256') }}"

# For when a scenario adds the gateway hosts.
site_machines:
  addresses: 172.30.17.101-172.30.17.120
  image: "{{ lab_folder }}/cache/gateway"
  cpus: 1
  memory: 1G
  reach: [172.30.0.0/22, 172.30.4.0/23, 172.30.8.0/21, 172.30.17.0/24]  # all but the mirror and the workstation
  kernel_arguments: norandmaps mitigations=off cryptomgr.notests

site_uplinks:
  - {switch: switch1, port: swp48, to: switch2}
  - {switch: switch2, port: swp48, to: switch1}

site_projects:
  provider: {gateway: gateway-provider, switch: switch1, port: swp41}
  physics: {gateway: gateway-physics, switch: switch1, port: swp42, max_rejections: 8, networks: [campus]}
  genomics: {gateway: gateway-genomics, switch: switch1, port: swp43, max_rejections: 8}
  clinic: {gateway: own, switch: switch1, port: swp44, max_rejections: 8}

site_nodes:
  node1:
    mac: "52:54:00:b0:00:01"
    switch: switch1
    port: swp1
    bmc: {address: 172.30.5.11, username: lab, password: lab-bmc-password, cipher_suite: 3}
  node2:
    mac: "52:54:00:b0:00:02"
    switch: switch1
    port: swp2
    bmc: {address: 172.30.5.12, username: lab, password: lab-bmc-password, cipher_suite: 3}
  node3:
    mac: "52:54:00:b0:00:03"
    switch: switch1
    port: swp3
    bmc:
      protocol: redfish
      address: 172.30.5.13
      username: lab
      password: lab-bmc-password
      certificate: "{{ lab_bmc_certificate }}"
      console: true
      cipher_suite: 3
  node4:
    mac: "52:54:00:b0:00:04"
    switch: switch2
    port: swp4
    nics: [{mac: "52:54:00:b0:00:05", port: swp5}]
    channel: 4
    labels: {rack: b}
    bmc: {address: 172.30.5.14, username: lab, password: lab-bmc-password, cipher_suite: 3}
  light1:
    mac: "52:54:00:b0:01:01"
    switch: switch1
    port: swp21
    bmc: {address: 172.30.5.21, username: lab, password: lab-bmc-password, cipher_suite: 3}
    by_name_only: true
  light2:
    mac: "52:54:00:b0:01:02"
    switch: switch1
    port: swp22
    bmc: {address: 172.30.5.22, username: lab, password: lab-bmc-password, cipher_suite: 3}
    by_name_only: true
  light3:
    mac: "52:54:00:b0:01:03"
    switch: switch1
    port: swp23
    bmc:
      protocol: redfish
      address: 172.30.5.23
      username: lab
      password: lab-bmc-password
      certificate: "{{ lab_bmc_certificate }}"
      console: true
      cipher_suite: 3
    by_name_only: true
  light4:
    mac: "52:54:00:b0:01:04"
    switch: switch2
    port: swp24
    nics: [{mac: "52:54:00:b0:01:05", port: swp25}]
    labels: {rack: b}
    bmc: {address: 172.30.5.24, username: lab, password: lab-bmc-password, cipher_suite: 3}
    by_name_only: true
