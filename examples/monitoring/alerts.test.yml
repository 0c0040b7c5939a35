---
# Each alert stays quiet at first, and then fires. Run: promtool test rules alerts.test.yml
rule_files: [alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="bolted"}', values: 1x9 0x9}
    alert_rule_test:
      - {alertname: BoltedServiceDown, eval_time: 11m}
      - alertname: BoltedServiceDown
        eval_time: 13m
        exp_alerts:
          - exp_labels: {severity: critical, job: bolted}
            exp_annotations:
              summary: The isolation service does not answer. Members run on, but no node can be moved or cut off.
  - interval: 1m
    input_series:
      - {series: 'bolted_switch_confirmed{switch="leaf-a1"}', values: 1x9 0x9}
    alert_rule_test:
      - {alertname: BoltedSwitchUnconfirmed, eval_time: 14m}
      - alertname: BoltedSwitchUnconfirmed
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: critical, switch: leaf-a1}
            exp_annotations:
              summary: leaf-a1 does not answer, or has not confirmed a change. Run site_audit.
  - interval: 1m
    input_series:
      - {series: 'bolted_audit_findings', values: 0x9 2x9}
    alert_rule_test:
      - {alertname: BoltedAuditFindings, eval_time: 9m}
      - alertname: BoltedAuditFindings
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: A switch or a BMC is not as Bolted set it. Run site_audit.
  - interval: 1m
    input_series:
      - {series: 'bolted_audit_timestamp_seconds', values: 0x120}
    alert_rule_test:
      - {alertname: BoltedAuditOverdue, eval_time: 80m}
      - alertname: BoltedAuditOverdue
        eval_time: 95m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: No audit has ended for over an hour. Read the isolation service's journal.
  - interval: 1m
    input_series:
      - {series: 'bolted_free_vlans', values: 50x29 5x29}
      - {series: 'bolted_nodes{state="free"}', values: 10x59}
    alert_rule_test:
      - {alertname: BoltedVlansRunningOut, eval_time: 40m}
      - alertname: BoltedVlansRunningOut
        eval_time: 50m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: There are fewer free VLANs than free nodes. Run site_audit, or widen site_vlans.
  - interval: 1m
    input_series:
      - {series: 'bolted_nodes{state="rejected"}', values: 1x800}
    alert_rule_test:
      - {alertname: BoltedNodesStayRejected, eval_time: 11h}
      - alertname: BoltedNodesStayRejected
        eval_time: 13h
        exp_alerts:
          - exp_labels: {severity: warning, state: rejected}
            exp_annotations:
              summary: Nodes have been rejected for half a day. Run node_recover, which says why.
  - interval: 1m
    input_series:
      - {series: 'bolted_gateway_running{project="physics", host=""}', values: _x9 0x49}
      - {series: 'bolted_gateway_running{project="course", host="gw2"}', values: 1x59}
      - {series: 'bolted_gateway_host_ready{host="gw1"}', values: 1x9 0x49}
      - {series: 'bolted_gateway_host_stranded{host="gw2"}', values: 0x59}
    alert_rule_test:
      - {alertname: BoltedGatewayDown, eval_time: 12m}
      - alertname: BoltedGatewayDown
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical, project: physics}
            exp_annotations:
              summary: The gateway of physics does not run, so its members wait. Run site_audit.
      - alertname: BoltedGatewaysHaveNoSpareHost
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: warning, host: gw1}
            exp_annotations:
              summary: gw1 is out of service, or its gateways would have nowhere to go. Run site_audit.
