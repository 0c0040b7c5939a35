---
node_accept_preview: false
node_accept_digest:
node_accept_site:
