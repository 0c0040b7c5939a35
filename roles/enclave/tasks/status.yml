---
- name: Observe the enclave
  block:
    - name: Observe the enclave and write status.json
      bolted.metal.enclave_info:
        name: "{{ enclave_name | default('') }}"
        html: "{{ enclave_status_html | default(none) }}"
  always:
    - name: Publish the status
      ansible.builtin.import_tasks: stats.yml
