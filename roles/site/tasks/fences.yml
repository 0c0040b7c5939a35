---
- name: Try the inventory's BMCs, switches and other gateways
  bolted.metal.fence_info:
    targets: "{{ __site_fenced | reject('in', __site_gateways | selectattr('host', '==', inventory_hostname) | list) }}"
  vars:
    __site_fenced: "{{ (lookup('ansible.builtin.file', __site_fences_file) | from_json).targets }}"
    __site_gateways: "{{ __site_fenced | selectattr('host', 'defined') }}"
  register: __site_fences
  when: __site_fences_file is file

- name: Say why the fences were not tried
  ansible.builtin.debug:
    msg: >-
      Warning: the fences of {{ inventory_hostname }} were not tried, since
      {{ 'it does not answer' if __site_fences is unreachable else 'site_deploy has not written ' ~ __site_fences_file }}.
  when: __site_fences.reached is undefined

- name: Check that the gateway reaches none of them
  ansible.builtin.assert:
    that: __site_fences.reached == []
    fail_msg: >-
      {{ inventory_hostname }}, where a tenant is root, reaches {{ __site_fences.reached[:20] | join('; ') }}.
      Filter its uplink. {{ site_folder }}/router.nft has rules for a Linux router.
    quiet: true
  when: __site_fences.reached is defined
