---
site_backup_site:
