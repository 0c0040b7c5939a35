---
- name: List the addresses to try
  bolted.metal.site_discovery:
    folder: "{{ isolation_site.folder }}"
  register: __isolation_places

- name: Read their certificates
  bolted.metal.certificate_info:
    addresses: "{{ __isolation_places.addresses }}"
    port: "{{ __isolation_places.port }}"
  register: __isolation_certificates

- name: Describe the BMCs whose certificates are approved
  bolted.metal.site_discovery:
    folder: "{{ isolation_site.folder }}"
    fingerprints: "{{ __isolation_certificates.fingerprints }}"

- name: Copy that description
  ansible.builtin.copy:
    src: "{{ isolation_site.folder }}/isolation/discovery.json"
    dest: "{{ __isolation_root }}/"
    mode: "0600"
  diff: false

- name: Ask each of those about its server
  ansible.builtin.command:
    argv: ["{{ __isolation_root }}/venv/bin/python", -m, preflight, discovery.json]
    chdir: "{{ __isolation_root }}"
  register: __isolation_discovered
  changed_when: false

- name: Propose an entry for each
  bolted.metal.site_discovery:
    folder: "{{ isolation_site.folder }}"
    fingerprints: "{{ __isolation_certificates.fingerprints }}"
    survey: "{{ __isolation_discovered.stdout }}"
