---
- name: Publish the baselines that enrolment learnt
  bolted.metal.baseline:
    nodes: "{{ baseline_publish_nodes }}"
    keep_old: "{{ baseline_publish_keep_old }}"
    preview: "{{ baseline_publish_preview }}"
    chosen_site: "{{ baseline_publish_site }}"
    file: "{{ baseline_publish_file }}"
