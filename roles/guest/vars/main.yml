---
__guest_first: >-
  {{ ansible_play_batch | map('extract', hostvars) | selectattr('bolted_enclave', 'eq', bolted_enclave)
     | map(attribute='inventory_hostname') | first }}
