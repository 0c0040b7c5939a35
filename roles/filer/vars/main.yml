---
__filer_packages:
  - nfs-ganesha-ceph
  - nfs-ganesha-vfs
  - nfs-ganesha-rados-grace
  - samba
  - ceph-fuse
  - gocryptfs
  - btrfs-progs
  - e2fsprogs
  - rsync
  - python3-cephfs
  - python3-pydantic
  - python3-seccomp

__filer_stock_units: [smbd.service, nmbd.service, nfs-ganesha.service, rpcbind.socket, rpcbind.service]

# These add to what bolted.metal.daemon gives every unit. A filer sees programs and its own /tmp, and no other file.
__filer_sandbox:
  RootDirectory: /var/lib/bolted-filer
  MountAPIVFS: "yes"
  BindReadOnlyPaths: /usr /opt/bolted/filer /etc/netconfig
  NoExecPaths: +/ +/tmp +/var/tmp +/run +/dev +/dev/shm -+/dev/hugepages +/dev/fuse
  ExecPaths: +/usr
  WorkingDirectory: /opt/bolted
  KillMode: mixed
  TimeoutStopSec: 45
  SystemCallFilter: "@system-service @mount"
  DevicePolicy: closed
  DeviceAllow: /dev/fuse rw

# It runs as a user of its own. In a user namespace it is nobody, and can mount FUSE and make no other namespace.
filer_as_nobody: /usr/bin/unshare --map-user=65534 --map-group=65534 --keep-caps --mount
__filer_unprivileged:
  DynamicUser: "yes"
  BindPaths: /dev/fuse
  RestrictNamespaces: user mnt

# Loop devices, and files that belong to any user, need the real root.
__filer_privileged:
  CapabilityBoundingSet: >-
    CAP_SYS_ADMIN CAP_CHOWN CAP_DAC_OVERRIDE CAP_DAC_READ_SEARCH CAP_FOWNER CAP_FSETID CAP_SETUID CAP_SETGID CAP_SETPCAP
    CAP_KILL CAP_MKNOD
  PrivateDevices: "no"
  DeviceAllow: [/dev/fuse rw, /dev/loop-control rw, block-loop rw]
  RestrictNamespaces: mnt
  SystemCallFilter: "@system-service @mount open_by_handle_at"
  RestrictSUIDSGID: "no"

__filer_ordered:
  Type: notify
  TimeoutStartSec: infinity
  RestartSec: 2
  LoadCredential: order:/var/lib/bolted-warden/filers/%N.json
  ExecStart: /usr/bin/python3 -m filer %d

filer_container: "{{ __filer_sandbox | combine(__filer_unprivileged) }}"

# The warden starts these.
filer_gateway_units:
  bolted-filer@:
    description: Bolted filer of %i
    unit: &behind_firewall
      Requires: bolted-firewall.service
      After: bolted-firewall.service
    service: >-
      {{ filer_container | combine(__filer_ordered, {'ExecStart': filer_as_nobody ~ ' ' ~ __filer_ordered.ExecStart}) }}

  bolted-filer-encrypted@:
    description: Bolted filer of %i, which encrypts
    unit: *behind_firewall
    service: "{{ __filer_sandbox | combine(__filer_privileged, __filer_ordered) }}"

  bolted-filer-job@:
    description: Bolted restoration, conversion or deletion of the share %i
    service: >-
      {{ __filer_sandbox | combine(__filer_privileged, __filer_ordered,
                                   {'Type': 'oneshot', 'RemainAfterExit': 'yes', 'Restart': 'no'}) }}

  bolted-filer-remote@:
    description: Bolted filer of %i, on the filer host
    unit: *behind_firewall
    service: >-
      {{ __filer_ordered | combine({
        'User': 'bolted-filer',
        'WorkingDirectory': '/opt/bolted',
        'LoadCredential': [__filer_ordered.LoadCredential, 'key:/etc/bolted/filer-key']}) }}
