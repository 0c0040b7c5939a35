---
site_log_since:
site_log_until:
site_log_file:
site_log_site:
