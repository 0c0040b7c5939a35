---
__enclave_variables: "{{ query('ansible.builtin.varnames', '^enclave_') }}"
__enclave_settings: "{{ dict(__enclave_variables | zip(query('ansible.builtin.vars', *__enclave_variables))) }}"
