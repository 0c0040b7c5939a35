---
- name: Publish baselines
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Publish baselines
      ansible.builtin.import_role:
        name: bolted.metal.baseline_publish
