---
# The lab. Its emulator cables what this file and group_vars/all.yml describe, and gives the provider a copy
# in the words of the switches that are fitted.
bolted_switches:
  hosts:
    switch1: {ansible_host: 172.30.4.2}
    switch2: {ansible_host: 172.30.10.2}
  vars:
    switch_datapath: netdev

bolted_isolation:
  hosts:
    isolation: {ansible_host: 172.30.2.2}

bolted_ceph:
  hosts:
    ceph1: {ansible_host: 172.30.3.2, ceph_devices: [/srv/disk0]}
  vars:
    ceph_replicas: 1
    ceph_settings:
      osd_pool_default_pg_num: 8
      osd_memory_target: 1073741824
      mon_data_avail_crit: 1

bolted_gateways:
  hosts:
    gateway-provider: {ansible_host: 172.30.11.2}
    gateway-physics: {ansible_host: 172.30.12.2}
    gateway-genomics: {ansible_host: 172.30.13.2}
  vars:
    gateway_trunk: trunk0
    gateway_datapath: netdev
    gateway_ipsec: userspace
    gateway_firmware: "{{ lab_folder }}/firmware"

# The clinic's own host. It deploys that itself, and site_deploy leaves it alone.
lab_own_gateways:
  hosts:
    gateway-clinic: {ansible_host: 172.30.14.2}

# A tenant's own Debian machine, for what needs systemd on the controller. site_deploy leaves it alone.
lab_workstations:
  hosts:
    workstation: {ansible_host: 172.30.7.2}

# A new Debian host, which a scenario adds to the site as a filer host.
lab_filers:
  hosts:
    filer1: {ansible_host: 172.30.15.2}

# New Debian hosts with BMCs, which a scenario adds to the site to run gateways as machines.
lab_gateway_hosts:
  hosts:
    gwhost1:
      ansible_host: 172.30.17.2
      gateway_host_trunk: trunk0
      gateway_host_ports: {switch: switch1, port: swp46}
      gateway_host_fence: {agent: fence_ipmilan, ip: 172.30.5.41,
                           username: lab, password: lab-bmc-password, lanplus: true, cipher: 3}
    gwhost2:
      ansible_host: 172.30.17.3
      gateway_host_trunk: trunk0
      gateway_host_ports: {switch: switch2, port: swp46}
      gateway_host_fence: {agent: fence_ipmilan, ip: 172.30.5.42,
                           username: lab, password: lab-bmc-password, lanplus: true, cipher: 3}
  vars:
    switch_datapath: netdev
    gateway_host_accelerator: emulated
    gateway_host_apparmor: false  # The lab's containers cannot load a profile.
