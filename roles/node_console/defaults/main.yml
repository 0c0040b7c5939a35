---
node_console_lines: 100
node_console_site:
