<configuration>
  <crm_config>
    <cluster_property_set id="bolted">
      <nvpair id="bolted.stonith-enabled" name="stonith-enabled" value="true"/>
      <nvpair id="bolted.placement-strategy" name="placement-strategy" value="balanced"/>
      <nvpair id="bolted.no-quorum-policy" name="no-quorum-policy" value="stop"/>
    </cluster_property_set>
    <cluster_property_set id="cib-bootstrap-options">
      <nvpair id="cib-bootstrap-options-have-watchdog" name="have-watchdog" value="false"/>
      <nvpair id="cib-bootstrap-options-dc-version" name="dc-version" value="3.0.0-3.0.0"/>
      <nvpair id="cib-bootstrap-options-cluster-infrastructure" name="cluster-infrastructure" value="corosync"/>
      <nvpair id="cib-bootstrap-options-cluster-name" name="cluster-name" value="bolted"/>
    </cluster_property_set>
  </crm_config>
  <nodes>
    <node id="1" uname="gwhost1">
      <utilization id="nodes-1-utilization">
        <nvpair id="nodes-1-utilization-memory" name="memory" value="22054"/>
      </utilization>
    </node>
    <node id="2" uname="gwhost2">
      <utilization id="nodes-2-utilization">
        <nvpair id="nodes-2-utilization-memory" name="memory" value="22054"/>
      </utilization>
    </node>
  </nodes>
  <resources>
    <primitive class="stonith" id="fence.0.1" type="fence_ipmilan">
      <instance_attributes id="fence.0.1.set">
        <nvpair id="fence.0.1.set.ip" name="ip" value="172.30.5.41"/>
        <nvpair id="fence.0.1.set.username" name="username" value="lab"/>
        <nvpair id="fence.0.1.set.password" name="password" value="lab-bmc-password"/>
        <nvpair id="fence.0.1.set.lanplus" name="lanplus" value="true"/>
        <nvpair id="fence.0.1.set.cipher" name="cipher" value="3"/>
        <nvpair id="fence.0.1.set.pcmk_host_list" name="pcmk_host_list" value="gwhost1"/>
        <nvpair id="fence.0.1.set.pcmk_delay_base" name="pcmk_delay_base" value="10s"/>
      </instance_attributes>
      <operations>
        <op id="fence.0.1.start" name="start" interval="0s" timeout="60s"/>
        <op id="fence.0.1.stop" name="stop" interval="0s" timeout="60s"/>
        <op id="fence.0.1.monitor" name="monitor" interval="300s" timeout="60s"/>
      </operations>
    </primitive>
    <primitive class="stonith" id="fence.1.1" type="fence_ipmilan">
      <instance_attributes id="fence.1.1.set">
        <nvpair id="fence.1.1.set.ip" name="ip" value="172.30.5.42"/>
        <nvpair id="fence.1.1.set.username" name="username" value="lab"/>
        <nvpair id="fence.1.1.set.password" name="password" value="lab-bmc-password"/>
        <nvpair id="fence.1.1.set.lanplus" name="lanplus" value="true"/>
        <nvpair id="fence.1.1.set.cipher" name="cipher" value="3"/>
        <nvpair id="fence.1.1.set.pcmk_host_list" name="pcmk_host_list" value="gwhost2"/>
      </instance_attributes>
      <operations>
        <op id="fence.1.1.start" name="start" interval="0s" timeout="60s"/>
        <op id="fence.1.1.stop" name="stop" interval="0s" timeout="60s"/>
        <op id="fence.1.1.monitor" name="monitor" interval="300s" timeout="60s"/>
      </operations>
    </primitive>
    <primitive class="ocf" provider="heartbeat" id="link.gwhost1.0" type="ethmonitor">
      <instance_attributes id="link.gwhost1.0.set">
        <nvpair id="link.gwhost1.0.set.interface" name="interface" value="trunk0"/>
        <nvpair id="link.gwhost1.0.set.name" name="name" value="link0"/>
        <nvpair id="link.gwhost1.0.set.link_status_only" name="link_status_only" value="true"/>
        <nvpair id="link.gwhost1.0.set.repeat_count" name="repeat_count" value="2"/>
        <nvpair id="link.gwhost1.0.set.repeat_interval" name="repeat_interval" value="1"/>
      </instance_attributes>
      <operations>
        <op id="link.gwhost1.0.start" name="start" interval="0s" timeout="60s"/>
        <op id="link.gwhost1.0.stop" name="stop" interval="0s" timeout="60s"/>
        <op id="link.gwhost1.0.monitor" name="monitor" interval="2s" timeout="60s"/>
      </operations>
    </primitive>
    <primitive class="ocf" provider="heartbeat" id="link.gwhost2.0" type="ethmonitor">
      <instance_attributes id="link.gwhost2.0.set">
        <nvpair id="link.gwhost2.0.set.interface" name="interface" value="trunk0"/>
        <nvpair id="link.gwhost2.0.set.name" name="name" value="link0"/>
        <nvpair id="link.gwhost2.0.set.link_status_only" name="link_status_only" value="true"/>
        <nvpair id="link.gwhost2.0.set.repeat_count" name="repeat_count" value="2"/>
        <nvpair id="link.gwhost2.0.set.repeat_interval" name="repeat_interval" value="1"/>
      </instance_attributes>
      <operations>
        <op id="link.gwhost2.0.start" name="start" interval="0s" timeout="60s"/>
        <op id="link.gwhost2.0.stop" name="stop" interval="0s" timeout="60s"/>
        <op id="link.gwhost2.0.monitor" name="monitor" interval="2s" timeout="60s"/>
      </operations>
    </primitive>
    <group id="gateway.physics">
      <primitive class="ocf" provider="heartbeat" id="address.physics" type="IPaddr2">
        <instance_attributes id="address.physics.set">
          <nvpair id="address.physics.set.ip" name="ip" value="172.30.17.101"/>
        </instance_attributes>
        <operations>
          <op id="address.physics.start" name="start" interval="0s" timeout="60s"/>
          <op id="address.physics.stop" name="stop" interval="0s" timeout="60s"/>
          <op id="address.physics.monitor" name="monitor" interval="30s" timeout="60s"/>
        </operations>
      </primitive>
      <primitive class="ocf" provider="heartbeat" id="machine.physics" type="VirtualDomain">
        <instance_attributes id="machine.physics.set">
          <nvpair id="machine.physics.set.config" name="config" value="/etc/bolted-machines/domains/physics.aceadd662671.xml"/>
          <nvpair id="machine.physics.set.hypervisor" name="hypervisor" value="qemu:///system"/>
          <nvpair id="machine.physics.set.autoset_utilization_cpu" name="autoset_utilization_cpu" value="false"/>
          <nvpair id="machine.physics.set.autoset_utilization_host_memory" name="autoset_utilization_host_memory" value="false"/>
          <nvpair id="machine.physics.set.autoset_utilization_hv_memory" name="autoset_utilization_hv_memory" value="false"/>
        </instance_attributes>
        <operations>
          <op id="machine.physics.start" name="start" interval="0s" timeout="120s"/>
          <op id="machine.physics.stop" name="stop" interval="0s" timeout="90s"/>
          <op id="machine.physics.monitor" name="monitor" interval="10s" timeout="60s"/>
        </operations>
        <utilization id="machine.physics.needs">
          <nvpair id="machine.physics.needs.memory" name="memory" value="1280"/>
        </utilization>
      </primitive>
    </group>
    <group id="gateway.course">
      <primitive class="ocf" provider="heartbeat" id="address.course" type="IPaddr2">
        <instance_attributes id="address.course.set">
          <nvpair id="address.course.set.ip" name="ip" value="172.30.17.102"/>
        </instance_attributes>
        <operations>
          <op id="address.course.start" name="start" interval="0s" timeout="60s"/>
          <op id="address.course.stop" name="stop" interval="0s" timeout="60s"/>
          <op id="address.course.monitor" name="monitor" interval="30s" timeout="60s"/>
        </operations>
      </primitive>
      <primitive class="ocf" provider="heartbeat" id="machine.course" type="VirtualDomain">
        <instance_attributes id="machine.course.set">
          <nvpair id="machine.course.set.config" name="config" value="/etc/bolted-machines/domains/course.c4158d7ce32c.xml"/>
          <nvpair id="machine.course.set.hypervisor" name="hypervisor" value="qemu:///system"/>
          <nvpair id="machine.course.set.autoset_utilization_cpu" name="autoset_utilization_cpu" value="false"/>
          <nvpair id="machine.course.set.autoset_utilization_host_memory" name="autoset_utilization_host_memory" value="false"/>
          <nvpair id="machine.course.set.autoset_utilization_hv_memory" name="autoset_utilization_hv_memory" value="false"/>
        </instance_attributes>
        <operations>
          <op id="machine.course.start" name="start" interval="0s" timeout="120s"/>
          <op id="machine.course.stop" name="stop" interval="0s" timeout="90s"/>
          <op id="machine.course.monitor" name="monitor" interval="10s" timeout="60s"/>
        </operations>
        <utilization id="machine.course.needs">
          <nvpair id="machine.course.needs.memory" name="memory" value="1280"/>
        </utilization>
      </primitive>
    </group>
  </resources>
  <constraints>
    <rsc_location id="fence.0.1.away" rsc="fence.0.1" node="gwhost1" score="-INFINITY"/>
    <rsc_location id="fence.1.1.away" rsc="fence.1.1" node="gwhost2" score="-INFINITY"/>
    <rsc_location rsc-pattern="^gateway[.]" id="linked">
      <rule id="linked.rule" score="-INFINITY">
        <expression id="linked.0" attribute="link0" operation="ne" value="1"/>
      </rule>
    </rsc_location>
    <rsc_location resource-discovery="never" id="link.gwhost1.0.at" rsc="link.gwhost1.0">
      <rule id="link.gwhost1.0.rule" score="-INFINITY">
        <expression id="link.gwhost1.0.other" attribute="#uname" operation="ne" value="gwhost1"/>
      </rule>
    </rsc_location>
    <rsc_location resource-discovery="never" id="link.gwhost2.0.at" rsc="link.gwhost2.0">
      <rule id="link.gwhost2.0.rule" score="-INFINITY">
        <expression id="link.gwhost2.0.other" attribute="#uname" operation="ne" value="gwhost2"/>
      </rule>
    </rsc_location>
  </constraints>
  <fencing-topology>
    <fencing-level id="fence.0.1.level" target="gwhost1" index="1" devices="fence.0.1"/>
    <fencing-level id="fence.1.1.level" target="gwhost2" index="1" devices="fence.1.1"/>
  </fencing-topology>
  <rsc_defaults>
    <meta_attributes id="bolted.defaults">
      <nvpair id="bolted.defaults.resource-stickiness" name="resource-stickiness" value="1000"/>
      <nvpair id="bolted.defaults.failure-timeout" name="failure-timeout" value="60s"/>
    </meta_attributes>
  </rsc_defaults>
</configuration>
