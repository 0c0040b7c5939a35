---
- name: Make the certificates' folder
  ansible.builtin.file:
    path: "{{ certificates_folder }}"
    state: directory
    mode: "0755"

- name: Make the keys
  community.crypto.openssl_privatekey:
    path: "{{ certificates_folder }}/{{ item.name }}.key"
    type: ECC
    curve: secp256r1
    owner: "{{ item.owner | default(omit) }}"
    mode: "0600"
  loop: "{{ [{'name': 'ca'}] + certificates_issue }}"
  loop_control:
    label: "{{ item.name }}"

- name: Describe the authority
  community.crypto.openssl_csr:
    path: "{{ certificates_folder }}/ca.csr"
    privatekey_path: "{{ certificates_folder }}/ca.key"
    common_name: "{{ certificates_authority }}"
    use_common_name_for_san: false
    basic_constraints: ["CA:TRUE", "pathlen:0"]
    basic_constraints_critical: true
    key_usage: [keyCertSign]
    key_usage_critical: true
    mode: "0644"

- name: Sign the authority's certificate
  community.crypto.x509_certificate:
    path: "{{ certificates_folder }}/ca.pem"
    csr_path: "{{ certificates_folder }}/ca.csr"
    privatekey_path: "{{ certificates_folder }}/ca.key"
    provider: selfsigned
    selfsigned_not_before: -1d
    mode: "0644"

- name: Describe the certificates
  community.crypto.openssl_csr:
    path: "{{ certificates_folder }}/{{ item.name }}.csr"
    privatekey_path: "{{ certificates_folder }}/{{ item.name }}.key"
    common_name: "{{ item.name }}"
    subject_alt_name: "{{ ('IP:' if item.address is match('[0-9.]+$') else 'DNS:') ~ item.address }}"
    key_usage: [digitalSignature]
    extended_key_usage: "{{ item.usage }}"
    mode: "0644"
  loop: "{{ certificates_issue }}"
  loop_control:
    label: "{{ item.name }}"

- name: Sign the certificates
  community.crypto.x509_certificate:
    path: "{{ certificates_folder }}/{{ item }}.pem"
    csr_path: "{{ certificates_folder }}/{{ item }}.csr"
    provider: ownca
    ownca_path: "{{ certificates_folder }}/ca.pem"
    ownca_privatekey_path: "{{ certificates_folder }}/ca.key"
    ownca_not_before: -1d
    mode: "0644"
  loop: "{{ certificates_issue | map(attribute='name') }}"
