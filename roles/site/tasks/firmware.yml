---
- name: Read which firmware the gateway serves
  ansible.builtin.slurp:
    src: /var/lib/bolted-firmware/firmware.json
  register: __site_manifest
  failed_when: __site_manifest.content is undefined and 'not found' not in __site_manifest.msg | lower

- name: Compare that with this collection's
  bolted.metal.site_firmware:
    host: "{{ inventory_hostname }}"
    manifest: "{{ __site_manifest.content | default('') }}"
  when: __site_manifest is not unreachable
