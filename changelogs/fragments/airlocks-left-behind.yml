---
bugfixes:
  - A release, a create or ``node_recover`` that died just after it had handed a node back left that node's airlock and its
    Keylime records on the gateway. The next run now removes them.
