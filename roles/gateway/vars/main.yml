---
__gateway_bridge: br-bolted
__gateway_firmware: "{{ gateway_firmware | expanduser | realpath }}"
__gateway_firmware_files:
  linuxboot.efi: linuxboot{{ '.signed' if (__gateway_firmware ~ '/linuxboot.signed.efi') is file else '' }}.efi
  early.cpio.gz: early.cpio.gz
  firmware.json: firmware.json
__gateway_clear_mark: "0xb0"  # as the warden's routes have it
__gateway_packages:
  - nftables
  - iproute2
  - procps
  - dnsmasq-base
  - nginx
  - chrony
  - tgt-rbd
  - binutils
  - charon-systemd
  - libstrongswan-standard-plugins
  - libcharon-extra-plugins
  - openvpn
  - python3-rbd
  - python3-rados
  - python3-pydantic
  - python3-venv
  # Keylime's wheel declares none of these.
  - tpm2-tools
  - python3-alembic
  - python3-cryptography
  - python3-gpg
  - python3-jinja2
  - python3-jsonschema
  - python3-lark
  - python3-packaging
  - python3-psutil
  - python3-pyasn1-modules
  - python3-requests
  - python3-sqlalchemy
  - python3-tornado
  - python3-yaml

__gateway_stock_units: [nginx, tgt, strongswan, openvpn]
__gateway_stock_databases: [postgresql, postgresql@]
__gateway_accounts: [keylime, bolted-boot, bolted-line, bolted-filer]
__gateway_templates: [firewall.nft, dhcp.conf, resolver.conf, nginx.conf, time.conf, ceph.conf, ipsec.conf, warden.json]
__gateway_assemble: >-
  as -o discard.o discard.s && ld -shared -z now -o discard.new discard.o -l:librbd.so.1 -l:libc.so.6
  && mv -v discard.new discard.so

__gateway_database_packages: [postgresql-17, python3-psycopg2]

__gateway_credentials:
  site-ca.pem: "{{ gateway_service.ca }}"
  hold-token: "{{ gateway_service.hold_token }}"
  filer-key: "{{ gateway_ceph.filer_key | default('') }}"

__gateway_has_shares: "{{ gateway_ceph.filesystem | default('') != '' }}"

# All of the collection that the verifier runs.
__gateway_judge: [plugins/module_utils/judge, plugins/module_utils/errors.py, plugins/module_utils/values.py]

__gateway_keylime:
  User: keylime
  StateDirectory: keylime
  StateDirectoryMode: "0700"
  RuntimeDirectory: keylime
  RuntimeDirectoryMode: "0700"
  RuntimeDirectoryPreserve: "yes"
  KillSignal: SIGINT
  TimeoutStopSec: 3

__gateway_verifier:
  ExecStart: /opt/bolted/venv/bin/keylime_verifier
  LimitNOFILE: 65536
  ReadWritePaths: /run/bolted-watch

__gateway_verifier_ports: "{{ range(8881, 8881 + gateway_verifiers | int) | list }}"
__gateway_has_database: "{{ gateway_verifiers | int > 1 }}"
# The number of verifiers decides which has an agent, so each number has a database of its own.
__gateway_database: bolted-database@{{ gateway_verifiers | int }}
__gateway_database_url: postgresql:///postgres?host=/run/{{ __gateway_database }}
__gateway_sqlite_url: sqlite:////run/keylime/verifier.sqlite
# Either database is in memory, so that the watch goes on when the disk is full.
__gateway_verifier_environment: >-
  PYTHONPATH=/opt/bolted
  KEYLIME_VERIFIER_DATABASE_URL={{ __gateway_database_url if __gateway_has_database else __gateway_sqlite_url }}
__gateway_verifier_needs: bolted-firewall.service {{ __gateway_database ~ '.service' if __gateway_has_database else '' }}

__gateway_dnsmasq:
  User: bolted-boot
  ExecReload: /usr/bin/kill -HUP $MAINPID
  RestrictAddressFamilies: AF_UNIX AF_INET AF_INET6 AF_NETLINK AF_PACKET

__gateway_tunnel_device: /usr/sbin/ip link add ipsec0 up mtu {{ gateway_mtu }} type xfrm dev lo if_id 1

__gateway_private: -/var/lib/bolted-warden /run/bolted-warden /etc/bolted/keylime /etc/ssh

__gateway_links: "{{ ([gateway_trunk] | flatten | join(',')).split(',') | map('trim') | select }}"
# No daemon starts before the firewall is up.
__gateway_behind_firewall:
  Requires: bolted-firewall.service
  After: bolted-firewall.service

__gateway_units:
  bolted-firewall:
    description: Bolted gateway firewall and trunk
    reads: [/etc/bolted/firewall.nft]
    service:
      Type: oneshot
      Restart: on-failure
      RemainAfterExit: "yes"
      ExecStartPre: /usr/sbin/nft --file /etc/bolted/firewall.nft
      ExecStart: "{{ __gateway_links | map('regex_replace', '^', '/usr/sbin/ip link set mtu ' ~ gateway_mtu ~ ' up dev ') }}"
      # Only once the firewall is up. It forwards nothing but what an enclave asks for.
      ExecStartPost: +/usr/sbin/sysctl --quiet net.ipv4.ip_forward=1
      CapabilityBoundingSet: CAP_NET_ADMIN

  bolted-dhcp:
    description: Bolted DHCP, TFTP and members' names
    unit: "{{ __gateway_behind_firewall }}"
    reads: [/etc/bolted/dhcp.conf]
    service: >-
      {{ __gateway_dnsmasq | combine({
        'ExecStart': '/usr/sbin/dnsmasq --keep-in-foreground --conf-file=/etc/bolted/dhcp.conf',
        'CapabilityBoundingSet': 'CAP_NET_BIND_SERVICE CAP_NET_ADMIN CAP_NET_RAW',
        'AmbientCapabilities': 'CAP_NET_BIND_SERVICE CAP_NET_ADMIN CAP_NET_RAW'}) }}

  bolted-resolver:
    description: Bolted DNS for enclaves with a way out
    unit: "{{ __gateway_behind_firewall }}"
    reads: [/etc/bolted/resolver.conf]
    service: >-
      {{ __gateway_dnsmasq | combine({
        'ExecStart': '/usr/sbin/dnsmasq --keep-in-foreground --conf-file=/etc/bolted/resolver.conf'}) }}

  bolted-web:
    description: Bolted boot files
    unit: "{{ __gateway_behind_firewall }}"
    reads: [/etc/bolted/nginx.conf]
    service:
      User: bolted-boot
      RuntimeDirectory: bolted-web
      ExecStart: /usr/sbin/nginx -e stderr -c /etc/bolted/nginx.conf
      CapabilityBoundingSet: CAP_NET_BIND_SERVICE
      AmbientCapabilities: CAP_NET_BIND_SERVICE

  bolted-time:
    description: Bolted time for members
    unit: "{{ __gateway_behind_firewall }}"
    reads: [/etc/bolted/time.conf]
    service:
      User: bolted-boot
      RuntimeDirectory: bolted-time
      ExecStart: /usr/sbin/chronyd -d -x -U -u bolted-boot -f /etc/bolted/time.conf
      CapabilityBoundingSet: CAP_NET_BIND_SERVICE
      AmbientCapabilities: CAP_NET_BIND_SERVICE

  bolted-registrar:
    description: Keylime registrar
    unit: "{{ __gateway_behind_firewall }}"
    reads: [/etc/keylime, /etc/bolted/keylime, /opt/bolted/warden.txt]
    service: "{{ __gateway_keylime | combine({'ExecStart': '/opt/bolted/venv/bin/keylime_registrar'}) }}"

  bolted-verifier:
    description: Keylime verifier
    unit:
      Requires: "{{ __gateway_verifier_needs }}"
      After: "{{ __gateway_verifier_needs }}"
      Wants: "{{ __gateway_verifier_ports[1:] | map('regex_replace', '(.+)', 'bolted-verifier@\\1.service') | join(' ') }}"
    reads: [/etc/keylime, /etc/bolted/keylime, /opt/bolted/warden.txt, /opt/bolted/warden, /opt/bolted/ansible_collections,
            /etc/systemd/system/bolted-verifier@.service]
    service: "{{ __gateway_keylime | combine(__gateway_verifier, {'Environment': __gateway_verifier_environment}) }}"

  bolted-verifier@:
    description: Keylime verifier on port %i
    unit:
      Requires: "{{ __gateway_verifier_needs }}"
      After: "{{ __gateway_verifier_needs }}"
      PartOf: bolted-verifier.service
      StopWhenUnneeded: "yes"
    service: >-
      {{ __gateway_keylime | combine(__gateway_verifier, {
        'Environment': [__gateway_verifier_environment, 'KEYLIME_VERIFIER_PORT=%i KEYLIME_VERIFIER_UUID=%i']}) }}

  # It is in memory, and new at each start: the warden's state has all that it needs to fill it again.
  bolted-database@:
    description: PostgreSQL for %i Keylime verifiers
    unit:
      StopWhenUnneeded: "yes"
    service:
      Type: notify
      User: keylime
      RuntimeDirectory: "%N"
      RuntimeDirectoryMode: "0700"
      Environment: PGDATA=%t/%N/data KEYLIME_VERIFIER_DATABASE_URL=postgresql:///postgres?host=%t/%N
      ExecStartPre: /usr/lib/postgresql/17/bin/initdb --auth=reject --auth-local=peer --no-locale --encoding=UTF8 --no-sync
      ExecStart: >-
        /usr/lib/postgresql/17/bin/postgres -k %t/%N --listen_addresses=
        --max_wal_size=48MB --min_wal_size=32MB --max_connections=400
      # Once, so that the verifiers do not race to make the tables.
      ExecStartPost: /opt/bolted/venv/bin/python -c "from keylime.common import migrations; migrations.apply('cloud_verifier')"
      KillSignal: SIGINT
      KillMode: mixed
      RestrictAddressFamilies: AF_UNIX

  # It only passes a restart on to the disks, which read Ceph's key once.
  bolted-disks:
    description: Bolted iSCSI targets
    reads: [/etc/bolted/ceph.conf, /etc/bolted/ceph.keyring]
    service:
      Type: oneshot
      Restart: "no"
      RemainAfterExit: "yes"
      ExecStart: /usr/bin/true

  # The warden starts one for each disk, which listens on the port that is its name.
  bolted-disk@:
    description: Bolted iSCSI target on port %i
    unit:
      Requires: bolted-firewall.service
      After: bolted-firewall.service
      PartOf: bolted-disks.service
      CollectMode: inactive-or-failed
    service:
      Type: notify
      RuntimeDirectory: tgtd
      RuntimeDirectoryPreserve: "yes"
      LoadCredential: order:/run/bolted-warden/exports/%i
      ExecStart: >-
        /usr/bin/env LD_PRELOAD=/opt/bolted/discard.so
        /usr/sbin/tgtd --foreground --control-port %i --iscsi portal=127.0.0.1:%i
      ExecStartPost: /bin/sh -e %d/order
      # If the image cannot be closed, Ceph counts it as in use for half a minute more.
      ExecStop: -/usr/bin/timeout 2 tgtadm --control-port %i --lld iscsi --mode target --op delete --force --tid 1
      KillSignal: SIGKILL  # it ignores SIGTERM, and holds no write that it has acknowledged
      SuccessExitStatus: SIGKILL
      OOMScoreAdjust: -1000
      # It parses what Ceph sends, and Ceph may be another's.
      InaccessiblePaths: "{{ __gateway_private }} /etc/bolted/hold-token"

  bolted-ipsec:
    description: Bolted IPsec to members
    unit: "{{ __gateway_behind_firewall }}"
    reads: [/etc/bolted/ipsec.conf]
    service:
      Type: notify
      RuntimeDirectory: bolted-ipsec
      RuntimeDirectoryMode: "0700"
      Environment: STRONGSWAN_CONF=/etc/bolted/ipsec.conf
      ExecStartPre: "{{ __gateway_tunnel_device if gateway_ipsec == 'kernel' else '' }}"
      ExecStart: /usr/sbin/charon-systemd
      ExecStopPost: -/usr/sbin/ip link delete ipsec0
      CapabilityBoundingSet: CAP_NET_ADMIN CAP_NET_BIND_SERVICE CAP_NET_RAW CAP_CHOWN CAP_SETPCAP CAP_SETUID CAP_SETGID
      PrivateDevices: "{{ 'yes' if gateway_ipsec == 'kernel' else 'no' }}"
      DeviceAllow: /dev/net/tun rw
      InaccessiblePaths: "{{ __gateway_private }} /etc/bolted/ceph.keyring"
      OOMScoreAdjust: -1000

  # The warden starts one for each loan.
  bolted-line@:
    description: Bolted line %i to another site
    unit: "{{ __gateway_behind_firewall }}"
    service:
      User: bolted-line
      LoadCredential: line.conf:/var/lib/bolted-warden/lines/%i.conf
      ExecStartPre: >-
        +/bin/sh -c 'ip tuntap add line%i mode tap user bolted-line; ip link set line%i addrgenmode none; ip link set line%i up'
      ExecStart: /usr/sbin/openvpn --suppress-timestamps --config %d/line.conf
      PrivateDevices: "no"
      DeviceAllow: /dev/net/tun rw

  bolted-warden:
    description: Bolted warden
    after: openvswitch-switch.service bolted-ipsec.service
    unit: "{{ __gateway_behind_firewall }}"
    reads: [/opt/bolted/warden, /opt/bolted/filer, /etc/bolted/warden.json, /etc/bolted/keylime, /etc/bolted/ceph.conf,
            /etc/bolted/ceph.keyring]
    service:
      WorkingDirectory: /opt/bolted
      ExecStart: /opt/bolted/venv/bin/python -m warden /etc/bolted/warden.json
      StateDirectory: bolted-warden
      StateDirectoryMode: "0700"
      ReadWritePaths: /var/lib/bolted-boot /var/lib/bolted-watch /run/bolted-warden /run/bolted-watch
      LimitNOFILE: 65536
      UMask: "0022"
      CapabilityBoundingSet: CAP_NET_ADMIN
