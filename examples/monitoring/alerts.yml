---
# Prometheus rules for a Bolted site. They expect the job to be named bolted, as docs/operations.md has it.
groups:
  - name: bolted
    rules:
      - alert: BoltedServiceDown
        expr: up{job="bolted"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The isolation service does not answer. Members run on, but no node can be moved or cut off.
      - alert: BoltedSwitchUnconfirmed
        expr: bolted_switch_confirmed == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.switch }} does not answer, or has not confirmed a change. Run site_audit."
      - alert: BoltedAuditFindings
        expr: bolted_audit_findings > 0
        labels: {severity: critical}
        annotations:
          summary: A switch or a BMC is not as Bolted set it. Run site_audit.
      - alert: BoltedAuditOverdue
        expr: time() - bolted_audit_timestamp_seconds > 3600
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: No audit has ended for over an hour. Read the isolation service's journal.
      - alert: BoltedVlansRunningOut
        expr: bolted_free_vlans < ignoring (state) bolted_nodes{state="free"}
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: There are fewer free VLANs than free nodes. Run site_audit, or widen site_vlans.
      - alert: BoltedNodesStayRejected
        expr: bolted_nodes{state="rejected"} > 0
        for: 12h
        labels: {severity: warning}
        annotations:
          summary: Nodes have been rejected for half a day. Run node_recover, which says why.
      # The rest come from the node exporter on each gateway host.
      - alert: BoltedGatewayDown
        expr: max by (project) (bolted_gateway_running) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "The gateway of {{ $labels.project }} does not run, so its members wait. Run site_audit."
      - alert: BoltedGatewaysHaveNoSpareHost
        expr: max by (host) (bolted_gateway_host_stranded) > 0 or min by (host) (bolted_gateway_host_ready) == 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.host }} is out of service, or its gateways would have nowhere to go. Run site_audit."
