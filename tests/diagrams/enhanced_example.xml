<?xml version="1.0" encoding="UTF-8"?>
<!-- After the enhanced example of Samota's thesis, as its text tells it: three merge joins, the third with a splitter
     after a sort, a recovery point, a validation by web service, a compensation and a replication. -->
<design>
  <metadata><name>enhanced_example</name></metadata>
  <edges>
    <edge><from>region</from><to>Filter 1</to></edge>
    <edge><from>Filter 1</from><to>Sort 1</to></edge>
    <edge><from>Sort 1</from><to>Join 1</to></edge>
    <edge><from>nation</from><to>Sort 2</to></edge>
    <edge><from>Sort 2</from><to>Join 1</to></edge>
    <edge><from>Join 1</from><to>Sort 3</to></edge>
    <edge><from>Sort 3</from><to>Join 2</to></edge>
    <edge><from>supplier</from><to>Phone known?</to></edge>
    <edge><from>Phone known?</from><to>Ask the phone book</to></edge>
    <edge><from>Ask the phone book</from><to>Filter 2</to></edge>
    <edge><from>Filter 2</from><to>Union 1</to></edge>
    <edge><from>Phone known?</from><to>Union 1</to></edge>
    <edge><from>Union 1</from><to>Sort 4</to></edge>
    <edge><from>Sort 4</from><to>Join 2</to></edge>
    <edge><from>Join 2</from><to>Splitter 1</to></edge>
    <edge><from>Splitter 1</from><to>Sort 5</to></edge>
    <edge><from>Sort 5</from><to>Join 3</to></edge>
    <edge><from>Splitter 1</from><to>checkpoint.csv</to></edge>
    <edge><from>partsupp</from><to>Sort 6</to></edge>
    <edge><from>Sort 6</from><to>Splitter 2</to></edge>
    <edge><from>Splitter 2</from><to>Join 3</to></edge>
    <edge><from>Join 3</from><to>Router 2</to></edge>
    <edge><from>Router 2</from><to>Filter 3</to></edge>
    <edge><from>Filter 3</from><to>Union 2</to></edge>
    <edge><from>Splitter 2</from><to>Note how to undo the load</to></edge>
    <edge><from>Note how to undo the load</from><to>undo_log</to></edge>
    <edge><from>Router 2</from><to>Filter 4</to></edge>
    <edge><from>Filter 4</from><to>Union 2</to></edge>
    <edge><from>Union 2</from><to>cheap_supplies</to></edge>
  </edges>
  <nodes>
    <node>
      <name>region</name><type>Datastore</type><optype>TableInput</optype><engine>PDI</engine>
      <schemata><output><attr name="r_regionkey"/><attr name="r_name"/></output></schemata>
    </node>
    <node>
      <name>Filter 1</name><type>Operator</type><optype>Filter</optype><engine>PDI</engine>
      <schemata><parameter>
        <param><ptype>filter_cond</ptype><expr><leftop>r_name</leftop><oper>=</oper><rightop>'europe'</rightop></expr></param>
      </parameter></schemata>
    </node>
    <node>
      <name>Sort 1</name><type>Operator</type><optype>Sort</optype><engine>PDI</engine>
      <schemata><parameter>
        <param><ptype>order_attr</ptype><expr><rightop>r_regionkey</rightop></expr></param>
      </parameter></schemata>
    </node>
    <node>
      <name>nation</name><type>Datastore</type><optype>TableInput</optype><engine>PDI</engine>
      <schemata><output><attr name="n_nationkey"/><attr name="n_regionkey"/></output></schemata>
    </node>
    <node>
      <name>Sort 2</name><type>Operator</type><optype>Sort</optype><engine>PDI</engine>
      <schemata><parameter>
        <param><ptype>order_attr</ptype><expr><rightop>n_regionkey</rightop></expr></param>
      </parameter></schemata>
    </node>
    <node>
      <name>Join 1</name><type>Operator</type><optype>Join</optype><implementation>Merge</implementation><engine>PDI</engine>
      <schemata><parameter>
        <param><ptype>join_cond</ptype><expr><leftop>r_regionkey</leftop><oper>=</oper><rightop>n_regionkey</rightop></expr></param>
      </parameter></schemata>
    </node>
    <node>
      <name>Sort 3</name><type>Operator</type><optype>Sort</optype><engine>PDI</engine>
      <schemata><parameter>
        <param><ptype>order_attr</ptype><expr><rightop>n_nationkey</rightop></expr></param>
      </parameter></schemata>
    </node>
    <node>
      <name>supplier</name><type>Datastore</type><optype>TableInput</optype><engine>PDI</engine>
      <schemata><output><attr name="s_suppkey"/><attr name="s_nationkey"/><attr name="s_phone"/></output></schemata>
    </node>
    <node>
      <name>Phone known?</name><type>Operator</type><optype>Router</optype><engine>PDI</engine>
      <schemata><parameter>
        <param><ptype>router_dest</ptype><expr><leftop>Ask the phone book</leftop><rightop>s_phone IS NULL</rightop></expr></param>
        <param><ptype>router_dest</ptype><expr><leftop>Union 1</leftop></expr></param>
      </parameter></schemata>
    </node>
    <node>
      <name>Ask the phone book</name><type>Operator</type><optype>WSLookup</optype><engine>PDI</engine>
    </node>
    <node>
      <name>Filter 2</name><type>Operator</type><optype>Filter</optype><engine>PDI</engine>
      <schemata><parameter>
        <param><ptype>filter_cond</ptype><expr><leftop>s_phone IS NOT NULL</leftop></expr></param>
      </parameter></schemata>
    </node>
    <node>
      <name>Union 1</name><type>Operator</type><optype>Union</optype><engine>PDI</engine>
    </node>
    <node>
      <name>Sort 4</name><type>Operator</type><optype>Sort</optype><engine>PDI</engine>
      <schemata><parameter>
        <param><ptype>order_attr</ptype><expr><rightop>s_nationkey</rightop></expr></param>
      </parameter></schemata>
    </node>
    <node>
      <name>Join 2</name><type>Operator</type><optype>Join</optype><implementation>Merge</implementation><engine>PDI</engine>
      <schemata><parameter>
        <param><ptype>join_cond</ptype><expr><leftop>n_nationkey</leftop><oper>=</oper><rightop>s_nationkey</rightop></expr></param>
      </parameter></schemata>
    </node>
    <node>
      <name>Splitter 1</name><type>Operator</type><optype>Splitter</optype><engine>PDI</engine>
    </node>
    <node>
      <name>checkpoint.csv</name><type>Datastore</type><optype>FileOutput</optype><engine>PDI</engine>
    </node>
    <node>
      <name>Sort 5</name><type>Operator</type><optype>Sort</optype><engine>PDI</engine>
      <schemata><parameter>
        <param><ptype>order_attr</ptype><expr><rightop>s_suppkey</rightop></expr></param>
      </parameter></schemata>
    </node>
    <node>
      <name>partsupp</name><type>Datastore</type><optype>TableInput</optype><engine>PDI</engine>
      <schemata><output><attr name="ps_suppkey"/><attr name="ps_partkey"/><attr name="ps_supplycost"/></output></schemata>
    </node>
    <node>
      <name>Sort 6</name><type>Operator</type><optype>Sort</optype><engine>PDI</engine>
      <schemata><parameter>
        <param><ptype>order_attr</ptype><expr><rightop>ps_suppkey</rightop></expr></param>
      </parameter></schemata>
    </node>
    <node>
      <name>Splitter 2</name><type>Operator</type><optype>Splitter</optype><engine>PDI</engine>
    </node>
    <node>
      <name>Note how to undo the load</name><type>Operator</type><optype>UserDefinedFunction</optype><engine>PDI</engine>
    </node>
    <node>
      <name>undo_log</name><type>Datastore</type><optype>TableOutput</optype><engine>PDI</engine>
    </node>
    <node>
      <name>Join 3</name><type>Operator</type><optype>Join</optype><implementation>Merge</implementation><engine>PDI</engine>
      <schemata><parameter>
        <param><ptype>join_cond</ptype><expr><leftop>s_suppkey</leftop><oper>=</oper><rightop>ps_suppkey</rightop></expr></param>
      </parameter></schemata>
    </node>
    <node>
      <name>Router 2</name><type>Operator</type><optype>Router</optype><implementation>round_robin</implementation><engine>PDI</engine>
    </node>
    <node>
      <name>Filter 3</name><type>Operator</type><optype>Filter</optype><engine>PDI</engine>
      <schemata><parameter>
        <param><ptype>filter_cond</ptype><expr><leftop>ps_supplycost</leftop><oper>&lt;</oper><rightop>100</rightop></expr></param>
      </parameter></schemata>
    </node>
    <node>
      <name>Filter 4</name><type>Operator</type><optype>Filter</optype><engine>PDI</engine>
      <schemata><parameter>
        <param><ptype>filter_cond</ptype><expr><leftop>ps_supplycost</leftop><oper>&lt;</oper><rightop>100</rightop></expr></param>
      </parameter></schemata>
    </node>
    <node>
      <name>Union 2</name><type>Operator</type><optype>Union</optype><engine>PDI</engine>
    </node>
    <node>
      <name>cheap_supplies</name><type>Datastore</type><optype>TableOutput</optype><engine>PDI</engine>
    </node>
  </nodes>
</design>
