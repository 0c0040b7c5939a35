---
# Keep the vault_ variables in Ansible Vault.
ansible_user: root
ansible_pipelining: true
ansible_python_interpreter: /usr/bin/python3

site_name: example
# One for each network, and one for each node while it is in an airlock. Nothing else may use them.
site_vlans: 2000-2499
site_mtu: 9000
site_networks: {campus: 50}
node_enrol_ek_roots: ~/.config/bolted-site/tpm-roots

# You set up MLAG or vPC on each pair. Bolted checks it.
site_pairs:
  - {switches: [leaf-a1, leaf-a2], peer_link: Po100}
  - {switches: [leaf-b1, leaf-b2], peer_link: Po100}

# One port channel joins the two pairs.
site_uplinks:
  - {switch: leaf-a1, port: Po101, to: leaf-b1}
  - {switch: leaf-a2, port: Po101, to: leaf-b2}
  - {switch: leaf-b1, port: Po101, to: leaf-a1}
  - {switch: leaf-b2, port: Po101, to: leaf-a2}

site_machines:
  addresses: 10.10.2.100-10.10.2.149
  dns: 10.10.0.53
  time: 10.10.0.53
  reach: internet

site_projects:
  provider: {}
  physics:
    people: [alice, bob]
    max_nodes: 3
    max_labelled: {gpu: 1}
    max_networks: 4
    max_storage: 2T
    lease: 30d
    last_day: 2030-06-30
    networks: [campus]

site_node_settings:
  "*": {bmc: {username: bolted, password: "{{ vault_bmc_password }}"}}
  a*: {labels: {rack: a}}
  b*: {labels: {rack: b}}

site_nodes:
  a1:
    mac: "3c:ec:ef:00:00:01"
    switch: leaf-a1
    port: Et1
    nics: [{mac: "3c:ec:ef:00:00:02", switch: leaf-a2, port: Et1}]
    channel: 1
    bmc: {address: 10.10.9.1, known_accounts: [ADMIN]}
  a2:
    mac: "3c:ec:ef:00:00:03"
    switch: leaf-a1
    port: Et2
    nics: [{mac: "3c:ec:ef:00:00:04", switch: leaf-a2, port: Et2}]
    channel: 2
    bmc: {address: 10.10.9.2, cipher_suite: 17}
  b1:
    mac: "b8:3f:d2:00:00:01"
    switch: leaf-b1
    port: Eth1/1
    nics: [{mac: "b8:3f:d2:00:00:02", switch: leaf-b2, port: Eth1/1}]
    channel: 1
    labels: {gpu: h100}
    reserved_for: [physics]
    bmc:
      protocol: redfish
      address: 10.10.9.11
      certificate: "0000000000000000000000000000000000000000000000000000000000000000"
