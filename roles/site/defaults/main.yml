---
site_folder: ~/.config/bolted-site/{{ site_name }}
site_port: 8443
site_airlock_timeout: 3600
site_boot_timeout: 900
site_kernel_arguments: ""
