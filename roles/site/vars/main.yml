---
__site_hosts: "{{ site_hosts.values() | flatten | unique }}"
__site_addresses: >-
  {{ dict(__site_hosts | zip(__site_hosts | map('extract', hostvars) | map(attribute='ansible_host', default=''))) }}
__site_address: "{{ __site_addresses[site_hosts.isolation[0]] }}"
