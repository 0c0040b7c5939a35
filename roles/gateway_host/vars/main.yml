---
__gateway_host_packages:
  - corosync
  - pacemaker
  - pacemaker-cli-utils
  - resource-agents
  - iputils-arping
  - libxml2-utils
  - libvirt-daemon
  - libvirt-daemon-driver-qemu
  - libvirt-clients
  - qemu-system-x86
  - qemu-block-extra
  - ceph-common
  - python3-rbd
  - apparmor
  - nftables
  - procps
__gateway_host_fence_packages: [fence-agents-ipmilan, fence-agents-redfish]

__gateway_host_machines: "{{ gateway_host_site.machines }}"
__gateway_host_trunk: "{{ __gateway_host_machines.hosts[inventory_hostname].trunk }}"
__gateway_host_kind:
  accelerator: "{{ gateway_host_accelerator }}"
  apparmor: "{{ gateway_host_apparmor | bool }}"
  datapath: "{{ switch_datapath | default('system') }}"
__gateway_host_image: "{{ hostvars.localhost.gateway_image_found }}"
__gateway_host_cluster: >-
  {{ gateway_host_site.machines.hosts | map('extract', hostvars) | selectattr('__gateway_host_ready', 'defined')
     | map(attribute='inventory_hostname') }}
__gateway_host_current: >-
  {{ gateway_host_site.machines.projects.values() | rejectattr('project', 'in', __gateway_host_behind | default([])) }}
__gateway_host_digests: >-
  {{ dict(gateway_host_site.machines.projects | zip(gateway_settings_packed.results | map(attribute='digest'))) }}

__gateway_host_units:
  bolted-machines:
    description: Bolted networks of gateway machines
    unit:
      Before: pacemaker.service bolted-ports.service
    reads: [/etc/bolted-machines/firewall.nft, /etc/bolted-machines/taps, /etc/bolted-machines/links]
    service:
      Type: oneshot
      Restart: on-failure
      RemainAfterExit: "yes"
      # A tap that is there already cannot be made again. None has an address or a link before the rules are in.
      ExecStartPre:
        - -/usr/sbin/ip -force -batch /etc/bolted-machines/taps
        - /usr/sbin/nft --file /etc/bolted-machines/firewall.nft
      ExecStart: /usr/sbin/ip -batch /etc/bolted-machines/links
      ExecStartPost: +/usr/sbin/sysctl --quiet net.ipv4.ip_forward=1
      CapabilityBoundingSet: CAP_NET_ADMIN
      PrivateDevices: "no"
      DeviceAllow: /dev/net/tun rw

  bolted-metrics:
    description: Bolted metrics of gateway machines
    reads: [/etc/bolted-machines/status.py]
    service:
      ExecStart: /usr/bin/python3 -I /etc/bolted-machines/status.py /var/lib/prometheus/node-exporter/bolted.prom
      CapabilityBoundingSet: CAP_DAC_OVERRIDE  # Pacemaker answers through memory that its own account owns.
      StateDirectory: prometheus/node-exporter
      UMask: "0022"
      RestrictAddressFamilies: AF_UNIX
