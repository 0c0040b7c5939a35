---
node_list_site:
