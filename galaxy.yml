---
namespace: bolted
name: metal
version: 0.2.0
readme: README.md
description: Rent bare-metal servers without trusting the previous tenant.
authors:
  - The Bolted maintainers
license:
  - GPL-3.0-or-later
tags: [infrastructure, linux, security, networking, storage]
dependencies:
  ansible.posix: ">=2.0.0"
  ansible.netcommon: ">=8.0.0"
  arista.eos: ">=12.0.0"
  cisco.ios: ">=11.0.0"
  cisco.nxos: ">=11.0.0"
  community.crypto: ">=3.0.0"
build_ignore:
  - .*
  - Makefile
  - ansible.cfg
  - collections
  - inventories/lab
  - inventories/lab-east
  - lab
  - molecule
  - pyproject.toml
  - requirements-dev.*
  - tests
  - "*/__pycache__"
  - "*.tar.gz"
