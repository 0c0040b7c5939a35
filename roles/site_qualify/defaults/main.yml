---
site_qualify_node:
site_qualify_image: debian
site_qualify_report: qualification.json
site_qualify_site:
