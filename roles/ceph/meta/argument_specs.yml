---
argument_specs:
  main:
    short_description: Deploy Ceph
    description: Deploys Ceph monitors, BlueStore OSDs and CephFS, with pools and keys for each project.
    options:
      ceph_devices:
        type: list
        description: This host's empty devices. Each becomes one OSD.
        elements: path
        default: []
      ceph_replicas:
        type: int
        description: How many hosts hold each object of a new pool.
        default: 3
      ceph_settings:
        type: dict
        description: More settings for ceph.conf. A daemon reads them when it next starts.
        default: {}
      ceph_site:
        type: dict
        description: The facts about the site that the role site has gathered.
        required: true
      ceph_monitors:
        type: list
        description: The names of all of Ceph's hosts.
        elements: str
        required: true
