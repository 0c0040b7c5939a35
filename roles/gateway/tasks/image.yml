---
- name: Read what the roles that the gateway builds on install
  ansible.builtin.include_vars: "{{ role_path }}/../{{ item }}/vars/main.yml"
  loop: [filer, daemon, openvswitch]

- name: Build the image that gateways are cloned from, or check that it is current
  bolted.metal.gateway_image:
    output: "{{ gateway_image.folder }}"
    build: "{{ gateway_image.build }}"
    mirror: "{{ gateway_image.mirror | default(none) }}"
    firmware: >-
      {{ dict(__gateway_firmware_files
              | zip([__gateway_firmware] | product(__gateway_firmware_files.values()) | map('path_join'))) }}
    parts:
      packages: >-
        {{ __gateway_system + __gateway_packages + __gateway_database_packages + __filer_packages + __openvswitch_packages }}
      requirements: "{{ role_path }}/files/requirements.txt"
      source: [[warden, filer, machine], "{{ __gateway_judge }}"]
      copied:
        /: "{{ role_path }}/files/machine"
        /etc/keylime: "{{ role_path }}/files/keylime"
        /etc/bolted/try_ceph_key.py: "{{ role_path }}/files/try_ceph_key.py"
        /etc/ssh/sshd_config.d/bolted-visitors.conf: "{{ role_path }}/files/visitors.conf"
        /etc/tmpfiles.d/bolted-gateway.conf: "{{ role_path }}/files/folders.conf"
        /etc/tmpfiles.d/bolted-filer.conf: "{{ role_path }}/../filer/files/root.conf"
        /etc/systemd/system/ovsdb-server.service.d/hardening.conf: "{{ role_path }}/../openvswitch/files/hardening.conf"
        /etc/systemd/system/ovs-vswitchd.service.d/hardening.conf: "{{ role_path }}/../openvswitch/files/hardening.conf"
        /opt/bolted/discard.s: "{{ role_path }}/files/discard.s"
      commands:
        - for name in {{ __gateway_accounts | join(' ') }}; do {{ __gateway_useradd }} --shell=/usr/sbin/nologin $name; done
        - "{{ __gateway_useradd }} --shell=/bin/false --password='*' bolted-visitor"
        - cd /opt/bolted && {{ __gateway_assemble }}
        - pg_dropcluster 17 main
        - >-
          systemctl mask
          {{ (__gateway_stock_units + __gateway_stock_databases + __filer_stock_units + __gateway_idle) | join(' ') }}
        - systemctl enable bolted-machine bolted-bridge systemd-networkd
        - mkdir /etc/systemd/system-generators && ln -s /dev/null /etc/systemd/system-generators/systemd-ssh-generator
  vars:
    __gateway_system: [linux-image-cloud-amd64, tiny-initramfs, systemd-sysv, udev, dbus, kmod, openssh-server, openssl,
                       ca-certificates, python3-apt, netbase]
    __gateway_useradd: useradd --system --user-group --no-create-home --home-dir=/nonexistent
    __gateway_idle: [systemd-networkd-wait-online, getty.target, apt-daily.timer, apt-daily-upgrade.timer, sshd-keygen,
                     nfs-blkmap]
  register: gateway_image_found
