<pacemaker-result api-version="2.38" request="crm_mon --output-as=xml --inactive --exclude=operations,bans,fencing,options">
  <summary>
    <stack type="corosync" pacemakerd-state="running"/>
    <current_dc present="true" version="3.0.0-3.0.0" name="gwhost2" id="2" with_quorum="true" mixed_version="false"/>
    <last_update time="Fri Jan  1 00:26:35 2027" origin="gwhost2"/>
    <last_change time="Fri Jan  1 00:17:26 2027" user="root" client="root" origin="gwhost1"/>
    <nodes_configured number="2"/>
    <resources_configured number="8" disabled="0" blocked="0"/>
  </summary>
  <nodes>
    <node name="gwhost1" id="1" online="true" standby="false" standby_onfail="false" maintenance="false" pending="false" unclean="false" health="green" feature_set="3.20.0" shutdown="false" expected_up="true" is_dc="false" resources_running="2" type="member"/>
    <node name="gwhost2" id="2" online="true" standby="false" standby_onfail="false" maintenance="false" pending="false" unclean="false" health="green" feature_set="3.20.0" shutdown="false" expected_up="true" is_dc="true" resources_running="6" type="member"/>
  </nodes>
  <resources>
    <resource id="fence.0.1" resource_agent="stonith:fence_ipmilan" role="Started" active="true" orphaned="false" blocked="false" maintenance="false" managed="true" failed="false" failure_ignored="false" nodes_running_on="1">
      <node name="gwhost2" id="2" cached="true"/>
    </resource>
    <resource id="fence.1.1" resource_agent="stonith:fence_ipmilan" role="Started" active="true" orphaned="false" blocked="false" maintenance="false" managed="true" failed="false" failure_ignored="false" nodes_running_on="1">
      <node name="gwhost1" id="1" cached="true"/>
    </resource>
    <resource id="link.gwhost1.0" resource_agent="ocf:heartbeat:ethmonitor" role="Started" active="true" orphaned="false" blocked="false" maintenance="false" managed="true" failed="false" failure_ignored="false" nodes_running_on="1">
      <node name="gwhost1" id="1" cached="true"/>
    </resource>
    <resource id="link.gwhost2.0" resource_agent="ocf:heartbeat:ethmonitor" role="Started" active="true" orphaned="false" blocked="false" maintenance="false" managed="true" failed="false" failure_ignored="false" nodes_running_on="1">
      <node name="gwhost2" id="2" cached="true"/>
    </resource>
    <group id="gateway.physics" number_resources="2" maintenance="false" managed="true" disabled="false">
      <resource id="address.physics" resource_agent="ocf:heartbeat:IPaddr2" role="Started" active="true" orphaned="false" blocked="false" maintenance="false" managed="true" failed="false" failure_ignored="false" nodes_running_on="1">
        <node name="gwhost2" id="2" cached="true"/>
      </resource>
      <resource id="machine.physics" resource_agent="ocf:heartbeat:VirtualDomain" role="Started" active="true" orphaned="false" blocked="false" maintenance="false" managed="true" failed="false" failure_ignored="false" nodes_running_on="1">
        <node name="gwhost2" id="2" cached="true"/>
      </resource>
    </group>
    <group id="gateway.course" number_resources="2" maintenance="false" managed="true" disabled="false">
      <resource id="address.course" resource_agent="ocf:heartbeat:IPaddr2" role="Started" active="true" orphaned="false" blocked="false" maintenance="false" managed="true" failed="false" failure_ignored="false" nodes_running_on="1">
        <node name="gwhost2" id="2" cached="true"/>
      </resource>
      <resource id="machine.course" resource_agent="ocf:heartbeat:VirtualDomain" role="Started" active="true" orphaned="false" blocked="false" maintenance="false" managed="true" failed="false" failure_ignored="false" nodes_running_on="1">
        <node name="gwhost2" id="2" cached="true"/>
      </resource>
    </group>
  </resources>
  <node_attributes>
    <node name="gwhost1">
      <attribute name="link0" value="1"/>
    </node>
    <node name="gwhost2">
      <attribute name="link0" value="1"/>
    </node>
  </node_attributes>
  <node_history/>
  <status code="0" message="OK"/>
</pacemaker-result>
