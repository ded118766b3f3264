# A message for each service. `$url` and `$host` are a local listener's, and `replies` are its answers by the end of a path.
replies:
  chat.postMessage: {ok: true, success: true, channel: C1, ts: "1.5"}
  /connector: 1
  /: {QueueUrl: "https://example.com/1/releases"}
  access_tokens: {token: issued, expires_at: "2100-01-01T00:00:00Z"}
  GET deployments: []
  deployments: {id: 7}
  pulls: [{number: 3}]
  GET comments: [{id: 9, body: "old <!-- argocd-notifications release -->"}]
  login: {status: success, data: {authToken: issued, userId: u1}}
  sendMessage: {ok: true, result: {message_id: 1}}
  messages.json: {status: 1}
rollout:
  apiVersion: argoproj.io/v1alpha1
  kind: Rollout
  metadata: {name: cart, namespace: shop, annotations: {sha: abc123, note: "say \"hi\" & <go>\né"}}
  spec: {replicas: 3}
cases:
  slack:
    service: {apiURL: $url/, token: $token, username: bot, icon: ":rocket:", disableUnfurl: true}
    recipient: releases
    block:
      attachments: '[{"title": {{.rollout.metadata.annotations.note | toJson}}, "fields": [{"title": "a", "value": "b", "short": true}]}]'
      blocks: '[{"type": "section", "text": {"type": "mrkdwn", "text": "{{.recipient}} by {{.serviceType}}"}}]'
      icon: https://example.com/icon.png
      notifyBroadcast: true
  slack.plain:
    service: {apiURL: $url/, token: $token}
    recipient: releases
  webhook.hook:
    service:
      url: $url/base/
      headers: [{name: X-Key, value: $token}, {name: Content-Type, value: application/json}]
      basicAuth: {username: me, password: $token}
    block:
      hook: {method: PUT, path: "/{{.rollout.metadata.name}}?a=b", body: '{"pods": {{.rollout.spec.replicas}}}'}
  webhook.bare:
    service: {url: $url/bare}
  teams:
    service: {recipientUrls: {team: $url/connector}}
    recipient: team
    block: &card
      title: "{{.rollout.metadata.name}}"
      themeColor: Good
      facts: '[{"name": "pods", "value": {{.rollout.spec.replicas}}}]'
      sections: '[{"facts": [{"name": "a", "value": "b"}]}]'
      potentialAction: '[{"@type": "OpenUri", "name": "Open", "targets": [{"os": "default", "uri": "https://example.com"}]}]'
  teams.raw:
    service: {recipientUrls: {team: $url/connector}}
    recipient: team
    block: {template: '{"own": "{{.rollout.metadata.name}}"}'}
  teams-workflows:
    service: {recipientUrls: {team: "$url/powerautomate/flow?sig=$token"}}
    recipient: team
    block: *card
  teams-workflows.own:
    service: {recipientUrls: {team: $url/powerautomate/flow}}
    recipient: team
    block: {adaptiveCard: '{"type": "AdaptiveCard", "body": [{"text": "{{.rollout.metadata.name}}"}]}'}
  pagerdutyv2:
    service: {apiURL: $url, serviceKeys: {shop: $token}}
    recipient: shop
    block: {summary: "{{.rollout.metadata.name}}", severity: critical, source: s, component: c, group: g, class: k, url: "https://example.com", dedupKey: d}
  pagerduty:
    service: {apiURL: $url, token: $token, from: me@example.com}
    recipient: P123
    block: {title: "{{.rollout.metadata.name}}", body: b, urgency: high, priorityID: P1}
  opsgenie:
    service: {apiUrl: $host, apiKeys: {team: $token}}
    recipient: team
    block:
      description: "{{.rollout.metadata.name}}"
      priority: P2
      alias: a
      note: nb
      entity: e
      user: u
      actions: [look]
      tags: ["{{.rollout.metadata.namespace}}"]
      details: {pods: "{{.rollout.spec.replicas}}"}
      visibleTo: [{type: team, name: ops}]
  googlechat:
    service: {webhooks: {space: "$url/chat?key=$token"}}
    recipient: space
    block:
      threadKey: "{{.rollout.metadata.name}} 1"
      cardsV2: |
        - header: {title: "{{.rollout.metadata.name}}"}
          sections: [{widgets: [{decoratedText: {text: a}}]}]
  googlechat.text:
    service: {webhooks: {space: $url/chat}}
    recipient: space
  telegram:
    service: {apiURL: $url, token: $token}
    recipient: "-100|7"
  telegram.channel:
    service: {apiURL: $url, token: $token}
    recipient: releases
  mattermost:
    service: {apiURL: $url, token: $token}
    recipient: c1
    block: {attachments: '[{"title": "{{.rollout.metadata.name}}"}]'}
  alertmanager:
    service: {targets: [$host], bearerToken: $token}
    block:
      labels: {app: "{{.rollout.metadata.name}}"}
      annotations: {note: "{{.rollout.metadata.annotations.note}}"}
      generatorURL: git@example.com:shop/cart.git
  grafana:
    service: {apiUrl: $url/api, apiKey: $token}
    recipient: release|cart
  github:
    service: {appID: 1, installationID: "2", privateKey: $key, enterpriseBaseURL: $url/api/v3}
    block:
      repoURLPath: git@example.com:shop/cart.git
      revisionPath: "{{.rollout.metadata.annotations.sha}}"
      status: {state: success, label: cd, targetURL: "https://example.com"}
      deployment: {state: success, environment: prod, environmentURL: "https://example.com/e", logURL: "https://example.com/l", requiredContexts: [ci]}
      pullRequestComment: {content: "{{.rollout.metadata.name}}", commentTag: release}
      checkRun: {name: cd, details_url: "https://example.com", conclusion: success, output: {title: t, summary: s, text: x}}
      repositoryDispatch: {event_type: released, client_payload: '{"app": "{{.rollout.metadata.name}}"}'}
  awssqs:
    service: {endpointUrl: $url, region: eu-west-1, account: "1", queue: other, key: id, secret: $token}
    recipient: releases
  webex:
    service: {apiURL: $url, token: $token}
    recipient: me@example.com
  newrelic:
    service: {apiURL: $url, apiKey: $token}
    recipient: "42"
    block: {revision: "{{.rollout.metadata.annotations.sha}}", changelog: c, user: u}
  rocketchat:
    service: {serverUrl: $url, email: me@example.com, password: $token, alias: bot, icon: ":rocket:"}
    recipient: "#releases"
    block: {attachments: '[{"title": "{{.rollout.metadata.name}}"}]'}
  pushover:
    service: {apiURL: $url, token: $token}
    recipient: uuuuuuuuuuuuuuuuuuuuuuuuuuuuuu
