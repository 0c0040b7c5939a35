---
- name: Mend, scrub and attest each rejected node, and free those that pass
  bolted.metal.node_recovery:
    nodes: "{{ node_recover_nodes }}"
    wipe_disks: "{{ node_recover_wipe_disks }}"
    chosen_site: "{{ node_recover_site }}"
  when: node_recover_timer is undefined

- name: Have a timer do that
  ansible.builtin.include_role:
    name: bolted.metal.timer
  vars:
    timer_name: node-recover
    timer_playbook: bolted.metal.node_recover
    timer_needs: sites.yml
    timer_variables: >-
      {{ {'node_recover_site': node_recover_site, 'node_recover_wipe_disks': node_recover_wipe_disks} | to_json }}
    timer_interval: "{{ node_recover_timer_interval }}"
    timer_state: "{{ node_recover_timer | trim | lower }}"
  when: node_recover_timer is defined
