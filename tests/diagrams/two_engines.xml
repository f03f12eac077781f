<?xml version="1.0" encoding="UTF-8"?>
<!-- Three pools, a merge join that spans them, a disabled step, and labels in Chinese. -->
<design>
  <edges>
    <edge><from>订单</from><to>按客户编号对全部订单进行升序排列</to></edge>
    <edge><from>customers</from><to>Sort</to></edge>
    <edge><from>按客户编号对全部订单进行升序排列</from><to>Join</to></edge>
    <edge><from>Sort</from><to>Join</to></edge>
    <edge><from>Join</from><to>Sort 2</to></edge>
    <edge><from>Sort 2</from><to>Distinct</to></edge>
    <edge><from>Distinct</from><to>sales</to></edge>
  </edges>
  <nodes>
    <node><name>订单</name><optype>TableInput</optype><engine>SQL</engine><flowID>1</flowID></node>
    <node><name>按客户编号对全部订单进行升序排列</name><optype>Sort</optype><engine>SQL</engine><flowID>1</flowID></node>
    <node><name>customers</name><optype>TableInput</optype><engine>SQL</engine><flowID>2</flowID></node>
    <node><name>Sort</name><optype>Sort</optype><engine>SQL</engine><flowID>2</flowID></node>
    <node><name>Join</name><optype>Join</optype><engine>PDI</engine><flowID>3</flowID></node>
    <node><name>Sort 2</name><optype>Sort</optype><engine>PDI</engine><flowID>3</flowID></node>
    <node><name>Distinct</name><optype>Distinct</optype><engine>PDI</engine><flowID>3</flowID></node>
    <node><name>sales</name><optype>TableOutput</optype><engine>SQL</engine><flowID>2</flowID></node>
    <node><name>returns</name><optype>TableInput</optype><engine>SQL</engine><flowID>1</flowID><enabled>N</enabled></node>
  </nodes>
</design>
