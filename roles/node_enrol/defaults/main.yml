---
node_enrol_nodes: []
node_enrol_new_tpm: false
node_enrol_memory_encryption: false
node_enrol_site:
node_enrol_ek_roots:
node_enrol_applications: []
