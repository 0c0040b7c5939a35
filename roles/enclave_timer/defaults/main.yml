---
enclave_timer_interval: 120
enclave_timer_state: present
