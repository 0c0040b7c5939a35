---
ansible_user: root
ansible_pipelining: true
ansible_python_interpreter: /usr/bin/python3

site_name: example
# One for each enclave, and one for each node while it is in an airlock. Nothing else may use them.
site_vlans: 1000-1499

site_projects:
  provider: {gateway: gateway-provider, switch: switch1, port: swp47}
  physics: {gateway: gateway-physics, switch: switch1, port: swp48, max_rejections: 3}

# Keep vault_bmc_password in Ansible Vault.
site_nodes:
  node1:
    mac: "3c:ec:ef:00:00:01"
    switch: switch1
    port: swp1
    bmc: {address: 10.10.9.1, username: bolted, password: "{{ vault_bmc_password }}"}
  node2:
    mac: "3c:ec:ef:00:00:02"
    switch: switch1
    port: swp2
    bmc: {address: 10.10.9.2, username: bolted, password: "{{ vault_bmc_password }}"}
