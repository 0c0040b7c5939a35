---
major_changes:
  - >-
    With two or more hosts in ``bolted_gateway_hosts``, a project needs no host, cable or address of its own. Its gateway
    is a machine that is cloned from the image of ``gateway_build``, is confined by its host, and starts on another host
    when that one dies. ``gateway_drain`` empties a host, and ``site_deploy`` moves a running project into a machine.
bugfixes:
  - A gateway with ``gateway_ipsec`` at its default, ``kernel``, no longer drops all that it sends into members' tunnels.
