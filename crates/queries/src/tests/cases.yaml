# Metrics, and the replies that a stand-in gives them, written from each vendor's API reference. All are measured at
# 2026-03-09T14:30:00Z, an hour into their run. `argo.json` has what Argo Rollouts' providers made of the same cases.
# `differs` is our phase and a part of our message, where we mean to differ.
secrets:
  datadog: {address: "http://vendor.test", api-key: dd-api-key-1, app-key: dd-app-key-1}
  newrelic: {base-url-nerdgraph: "http://vendor.test/graphql", personal-api-key: nr-key-1, account-id: "42"}
  influxdb: {address: "http://vendor.test", authToken: influx-token-1, org: my org}
  wavefront-api-tokens: {vendor.test: wavefront-token-1}
providers:
  v1: {datadog: {apiVersion: v1, interval: 5m, query: "avg:errors{env:prod} / 2"}}
  v2: {datadog: {apiVersion: v2, interval: 1m, query: "avg:errors{*} by {host}"}}
  formula: {datadog: {apiVersion: v2, interval: 5m, queries: {a: "sum:errors{*}", b: "sum:hits{*}"}, formula: a / b, aggregator: sum}}
  newRelic: {newRelic: {query: "FROM Transaction SELECT count(*) WHERE appName = 'shop'", timeout: 9}}
  graphite: {graphite: {address: "http://vendor.test/g/", query: "target=sumSeries(a.b,\n  a.c)&from=-5min&format=png"}}
  influxdb: {influxdb: {query: 'from(bucket: "b") |> range(start: -5m)'}}
  wavefront: {wavefront: {address: vendor.test, query: 'sum(ts("errors"))'}}
  skywalking: {skywalking: {address: "http://vendor.test", interval: 5m, query: "query($duration: Duration!) { apdex }"}}
  kayenta:
    kayenta:
      address: http://vendor.test
      application: shop
      canaryConfigName: usual
      metricsAccountName: metrics
      configurationAccountName: configs
      storageAccountName: storage
      threshold: {pass: 90, marginal: 75}
      scopes: [{name: default, controlScope: {scope: old, region: eu, step: 60}, experimentScope: {scope: new, region: eu, step: 60}}]
cases:
  datadog v1 takes the last point of the first series:
    {use: v1, passes: result == 0.25, replies: ['{"status":"ok","series":[{"pointlist":[[1,9],[2,0.25]]},{"pointlist":[[1,7]]}]}']}
  datadog v1 without series: {use: v1, passes: "default(result, 0) < 1", lacksData: true, replies: ['{"status":"ok","series":[]}']}
  datadog v1 without series and a bare condition: {use: v1, passes: result < 1, lacksData: true, replies: ['{"series":[]}']}
  datadog v1 with a null point: {use: v1, passes: result == 0, lacksData: true, replies: ['{"series":[{"pointlist":[[1,null]]}]}']}
  datadog v1 with a wrong query:
    {use: v1, passes: result == nil, differs: [Error, Rule failed], replies: ['{"status":"error","error":"Rule failed","series":[]}']}
  datadog refuses the keys: {use: v1, passes: result < 1, status: 403, replies: ['{"errors":["Forbidden"]}']}
  datadog v2 with a formula:
    {use: formula, passes: result < 0.01, replies: ['{"data":{"type":"scalar_response","attributes":{"columns":[{"name":"a / b","type":"number","values":[0.02],"meta":{"unit":null}}]}}}']}
  datadog v2 by groups:
    use: v2
    passes: len(result) == 2 && max(result) < 3
    replies: ['{"data":{"attributes":{"columns":[{"name":"host","type":"group","values":[["a"],["b"],["c","d"]]},{"name":"query","type":"number","values":[1,null,2.5]}]}}}']
  datadog v2 with only nulls:
    {use: v2, passes: result == nil, lacksData: true, replies: ['{"data":{"attributes":{"columns":[{"type":"number","values":[null]}]}}}']}
  datadog v2 with a wrong query:
    {use: v2, passes: result == nil, differs: [Error, no such tag], replies: ['{"data":{"attributes":{"columns":[]}},"errors":"no such tag"}']}
  newRelic with one row: {use: newRelic, passes: result.count > 5, replies: ['{"data":{"actor":{"account":{"nrql":{"results":[{"count":7}]}}}}}']}
  newRelic with rows:
    {use: newRelic, passes: "all(result, .count > 5)", replies: ['{"data":{"actor":{"account":{"nrql":{"results":[{"count":7},{"count":1}]}}}}}']}
  newRelic without rows: {use: newRelic, passes: "true", replies: ['{"data":{"actor":{"account":{"nrql":{"results":[]}}}}}']}
  newRelic with an empty row: {use: newRelic, passes: "true", replies: ['{"data":{"actor":{"account":{"nrql":{"results":[{}]}}}}}']}
  newRelic with a wrong query:
    {use: newRelic, passes: "true", replies: ['{"data":{"actor":{"account":{"nrql":null}}},"errors":[{"message":"NRQL Syntax Error"}]}']}
  graphite leaves out nulls:
    {use: graphite, passes: "result[1] == 2.5", replies: ['[{"target":"a","datapoints":[[1,10],[null,20],["2.5",30]]},{"target":"b","datapoints":[[9,10]]}]']}
  graphite with only nulls: {use: graphite, passes: len(result) == 0, lacksData: true, replies: ['[{"target":"a","datapoints":[[null,10]]}]']}
  graphite without a target: {use: graphite, passes: "true", replies: ["[]"]}
  influxdb with two tables:
    use: influxdb
    passes: result[0] == 1500000 && result[1] == 2 && result[2] == "a,b"
    replies:
      - "#datatype,string,long,double\r\n#group,false,false,false\r\n#default,_result,,\r\n,result,table,_value\r\n,,0,1500000\r\n\r\n#datatype,string,long,long\r\n#group,false,false,false\r\n#default,_result,,2\r\n,result,table,_value\r\n,,1,\r\n\r\n#datatype,string,string\r\n#group,false,false\r\n#default,_result,\r\n,result,_value\r\n,,\"a,b\"\r\n\r\n"
  influxdb without rows: {use: influxdb, passes: "true", replies: ["\r\n"]}
  influxdb fails half-way:
    use: influxdb
    passes: "true"
    differs: [Error, out of memory]
    replies: ["#datatype,string,double\r\n#group,false,false\r\n#default,_result,\r\n,result,_value\r\n,,1\r\n\r\n#datatype,string,string\r\n#group,true,true\r\n#default,,\r\n,error,reference\r\n,out of memory,\r\n"]
  wavefront takes the nearest point:
    {use: wavefront, passes: result == 1.234, replies: ['{"timeseries":[{"data":[[1773066000,9],[1773066590,1.234]]}],"warnings":"slow"}']}
  wavefront with two series:
    {use: wavefront, passes: "result[1] == 2", replies: ['{"timeseries":[{"data":[[1773066600,1]]},{"data":[[1773066601,2]]}]}']}
  wavefront without series: {use: wavefront, passes: "true", replies: ['{"name":"q"}']}
  skywalking gives its data: {use: skywalking, passes: "result.apdex.values[0] > 9000", replies: ['{"data":{"apdex":{"values":[9500]}}}']}
  skywalking without data: {use: skywalking, passes: "true", replies: ['{"data":null}']}
  skywalking with a wrong query: {use: skywalking, passes: "true", replies: ['{"data":{},"errors":[{"message":"no such field"}]}']}
  kayenta judges after a wait:
    use: kayenta
    passes: "false"
    replies:
      - '[{"id":"c1","name":"other"},{"id":"c2","name":"usual"}]'
      - '{"canaryExecutionId":"e7"}'
      - '{"complete":false,"status":"running"}'
      - '{"complete":true,"status":"succeeded","result":{"judgeResult":{"score":{"score":89.9}}}}'
  kayenta lacks the config: {use: kayenta, passes: "true", replies: ["[]"]}
  kayenta ends without a score:
    {use: kayenta, passes: "true", replies: ['[{"id":"c2","name":"usual"}]', '{"canaryExecutionId":"e7"}', '{"complete":true,"status":"terminal"}']}
