---
- name: Begin the step {{ __site_qualify_step }}
  bolted.metal.site_qualification:
    step: "{{ __site_qualify_step }}"
    node: "{{ site_qualify_node }}"
    report: "{{ site_qualify_report }}"
    chosen_site: "{{ site_qualify_site }}"
    ek_roots: "{{ node_enrol_ek_roots | default(none) }}"
    applications: "{{ node_enrol_applications | default(none) }}"
