---
__switch_packages: [nftables, iproute2]
