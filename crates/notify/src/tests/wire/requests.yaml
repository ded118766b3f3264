# What `kubectl argo rollouts notifications template notify` (commit 9f8d111d8) sent to a local listener for each of
# cases.yaml, as `listener.rs` describes a request. Where Rollweir differs on purpose, the record is edited:
# - telegram: no `getMe` first, and no empty `entities` and `reply_parameters`.
# - pagerduty: no tab after `incident_details`.
# - opsgenie: no charset in the content type.
# - github: no body for the login; comments are read by the page; an edited comment has its tag once, and no id.
slack:
  - {"body": {"attachments": [{"fields": [{"short": true, "title": "a", "value": "b"}], "title": "say \"hi\" & <go>\né"}], "blocks": [{"text": {"text": "releases by slack", "type": "mrkdwn"}, "type": "section"}], "channel": "releases", "icon_url": "https://example.com/icon.png", "reply_broadcast": "true", "text": "cart: say \"hi\" & <go>\né", "token": "tttttttttttttttttttttttttttttt", "unfurl_links": "false", "unfurl_media": "false", "username": "bot"}, "headers": {"content-type": "application/x-www-form-urlencoded"}, "request": "POST /chat.postMessage"}
slack.plain:
  - {"body": {"channel": "releases", "text": "cart: say \"hi\" & <go>\né", "token": "tttttttttttttttttttttttttttttt"}, "headers": {"content-type": "application/x-www-form-urlencoded"}, "request": "POST /chat.postMessage"}
webhook.hook:
  - {"body": {"pods": 3}, "headers": {"authorization": "Basic bWU6dHR0dHR0dHR0dHR0dHR0dHR0dHR0dHR0dHR0dHR0", "content-type": "application/json", "x-key": "tttttttttttttttttttttttttttttt"}, "query": {"a": "b"}, "request": "PUT /base/cart"}
webhook.bare:
  - {"body": "cart: say \"hi\" & <go>\né", "request": "GET /bare"}
teams:
  - {"body": {"@type": "MessageCard", "context": "https://schema.org/extensions", "potentialAction": [{"@type": "OpenUri", "name": "Open", "targets": [{"os": "default", "uri": "https://example.com"}]}], "sections": [{"facts": [{"name": "a", "value": "b"}]}, {"facts": [{"name": "pods", "value": 3}]}], "text": "cart: say \"hi\" & <go>\né", "themeColor": "Good", "title": "cart"}, "headers": {"content-type": "application/json"}, "request": "POST /connector"}
teams.raw:
  - {"body": {"own": "cart"}, "headers": {"content-type": "application/json"}, "request": "POST /connector"}
teams-workflows:
  - {"body": {"attachments": [{"content": {"actions": [{"title": "Open", "type": "Action.OpenUrl", "url": "https://example.com"}], "body": [{"color": "Good", "size": "Large", "text": "cart", "type": "TextBlock", "weight": "Bolder", "wrap": true}, {"text": "cart: say \"hi\" & <go>\né", "type": "TextBlock", "wrap": true}, {"facts": [{"title": "pods", "value": "3"}], "type": "FactSet"}, {"facts": [{"title": "a", "value": "b"}], "type": "FactSet"}], "type": "AdaptiveCard", "version": "1.4"}, "contentType": "application/vnd.microsoft.card.adaptive"}], "type": "message"}, "headers": {"content-type": "application/json"}, "query": {"sig": "tttttttttttttttttttttttttttttt"}, "request": "POST /powerautomate/flow"}
teams-workflows.own:
  - {"body": {"attachments": [{"content": {"body": [{"text": "cart"}], "type": "AdaptiveCard"}, "contentType": "application/vnd.microsoft.card.adaptive"}], "type": "message"}, "headers": {"content-type": "application/json"}, "request": "POST /powerautomate/flow"}
pagerdutyv2:
  - {"body": {"client": "ArgoCD", "client_url": "https://example.com", "dedup_key": "d", "event_action": "trigger", "payload": {"class": "k", "component": "c", "group": "g", "severity": "critical", "source": "s", "summary": "cart"}, "routing_key": "tttttttttttttttttttttttttttttt"}, "headers": {"content-type": "application/json"}, "request": "POST /v2/enqueue"}
pagerduty:
  - {"body": {"incident": {"body": {"details": "b", "type": "incident_details"}, "priority": {"id": "P1", "type": "priority"}, "service": {"id": "P123", "type": "service_reference"}, "title": "cart", "type": "incident", "urgency": "high"}}, "headers": {"authorization": "Token token=tttttttttttttttttttttttttttttt", "content-type": "application/json", "from": "me@example.com"}, "request": "POST /incidents"}
opsgenie:
  - {"body": {"actions": ["look"], "alias": "a", "description": "cart", "details": {"pods": "3"}, "entity": "e", "message": "cart: say \"hi\" & <go>\né", "note": "nb", "priority": "P2", "responders": [{"id": "team", "type": "team"}], "source": "Argo CD", "tags": ["shop"], "user": "u", "visibleTo": [{"name": "ops", "type": "team"}]}, "headers": {"authorization": "GenieKey tttttttttttttttttttttttttttttt", "content-type": "application/json"}, "request": "POST /v2/alerts"}
googlechat:
  - {"body": {"cardsV2": [{"card": {"header": {"title": "cart"}, "sections": [{"widgets": [{"decoratedText": {"text": "a"}}]}]}}]}, "headers": {"content-type": "application/json"}, "query": {"key": "tttttttttttttttttttttttttttttt", "messageReplyOption": "REPLY_MESSAGE_FALLBACK_TO_NEW_THREAD", "threadKey": "cart 1"}, "request": "POST /chat"}
googlechat.text:
  - {"body": {"text": "cart: say \"hi\" & <go>\né"}, "headers": {"content-type": "application/json"}, "request": "POST /chat"}
telegram:
  - {"body": {"chat_id": "-100", "message_thread_id": "7", "parse_mode": "Markdown", "text": "cart: say \"hi\" & <go>\né"}, "headers": {"content-type": "application/x-www-form-urlencoded"}, "request": "POST /bottttttttttttttttttttttttttttttt/sendMessage"}
telegram.channel:
  - {"body": {"chat_id": "@releases", "parse_mode": "Markdown", "text": "cart: say \"hi\" & <go>\né"}, "headers": {"content-type": "application/x-www-form-urlencoded"}, "request": "POST /bottttttttttttttttttttttttttttttt/sendMessage"}
mattermost:
  - {"body": {"channel_id": "c1", "message": "cart: say \"hi\" & <go>\né", "props": {"attachments": [{"title": "cart"}]}}, "headers": {"authorization": "Bearer tttttttttttttttttttttttttttttt", "content-type": "application/json"}, "request": "POST /api/v4/posts"}
alertmanager:
  - {"body": [{"annotations": {"note": "say \"hi\" & <go>\né"}, "generatorURL": "https://example.com/shop/cart.git", "labels": {"alertname": "t", "app": "cart"}}], "headers": {"authorization": "Bearer tttttttttttttttttttttttttttttt", "content-type": "application/json"}, "request": "POST /api/v2/alerts"}
grafana:
  - {"body": {"tags": ["release", "cart"], "text": "cart: say \"hi\" & <go>\né"}, "headers": {"authorization": "Bearer tttttttttttttttttttttttttttttt", "content-type": "application/json"}, "request": "POST /api/annotations"}
github:
  - {"headers": {"authorization": "Bearer ey"}, "request": "POST /api/v3/app/installations/2/access_tokens"}
  - {"body": {"context": "cd", "description": "cart: say \"hi\" & <go>\né", "state": "success", "target_url": "https://example.com"}, "headers": {"authorization": "token issued", "content-type": "application/json"}, "request": "POST /api/v3/repos/shop/cart/statuses/abc123"}
  - {"headers": {"authorization": "token issued"}, "query": {"environment": "prod", "ref": "abc123"}, "request": "GET /api/v3/repos/shop/cart/deployments"}
  - {"body": {"auto_merge": true, "environment": "prod", "ref": "abc123", "required_contexts": ["ci"]}, "headers": {"authorization": "token issued", "content-type": "application/json"}, "request": "POST /api/v3/repos/shop/cart/deployments"}
  - {"body": {"description": "cart: say \"hi\" & <go>\né", "environment": "prod", "environment_url": "https://example.com/e", "log_url": "https://example.com/l", "state": "success"}, "headers": {"authorization": "token issued", "content-type": "application/json"}, "request": "POST /api/v3/repos/shop/cart/deployments/7/statuses"}
  - {"headers": {"authorization": "token issued"}, "request": "GET /api/v3/repos/shop/cart/commits/abc123/pulls"}
  - {"headers": {"authorization": "token issued"}, "query": {"page": "1", "per_page": "100"}, "request": "GET /api/v3/repos/shop/cart/issues/3/comments"}
  - {"body": {"body": "cart\n<!-- argocd-notifications release -->"}, "headers": {"authorization": "token issued", "content-type": "application/json"}, "request": "PATCH /api/v3/repos/shop/cart/issues/comments/9"}
  - {"body": {"conclusion": "success", "details_url": "https://example.com", "external_id": "argocd-notifications", "head_sha": "abc123", "name": "cd", "output": {"summary": "s", "text": "x", "title": "t"}, "status": "completed"}, "headers": {"authorization": "token issued", "content-type": "application/json"}, "request": "POST /api/v3/repos/shop/cart/check-runs"}
  - {"body": {"client_payload": {"app": "cart"}, "event_type": "released"}, "headers": {"authorization": "token issued", "content-type": "application/json"}, "request": "POST /api/v3/repos/shop/cart/dispatches"}
awssqs:
  - {"body": {"QueueName": "releases", "QueueOwnerAWSAccountId": "1"}, "headers": {"authorization": "AWS4-HMAC-SHA256", "content-type": "application/x-amz-json-1.0", "x-amz-target": "AmazonSQS.GetQueueUrl"}, "request": "POST /"}
  - {"body": {"DelaySeconds": 10, "MessageBody": "cart: say \"hi\" & <go>\né", "QueueUrl": "https://example.com/1/releases"}, "headers": {"authorization": "AWS4-HMAC-SHA256", "content-type": "application/x-amz-json-1.0", "x-amz-target": "AmazonSQS.SendMessage"}, "request": "POST /"}
webex:
  - {"body": {"markdown": "cart: say \"hi\" & <go>\né", "toPersonEmail": "me@example.com"}, "headers": {"authorization": "Bearer tttttttttttttttttttttttttttttt", "content-type": "application/json"}, "request": "POST /v1/messages"}
newrelic:
  - {"body": {"deployment": {"changelog": "c", "description": "cart: say \"hi\" & <go>\né", "revision": "abc123", "user": "u"}}, "headers": {"content-type": "application/json", "x-api-key": "tttttttttttttttttttttttttttttt"}, "request": "POST /v2/applications/42/deployments.json"}
rocketchat:
  - {"body": {"password": "tttttttttttttttttttttttttttttt", "user": "me@example.com"}, "headers": {"content-type": "application/x-www-form-urlencoded"}, "request": "POST /api/v1/login"}
  - {"body": {"alias": "bot", "attachments": [{"title": "cart"}], "channel": "#releases", "emoji": ":rocket:", "text": "cart: say \"hi\" & <go>\né"}, "headers": {"content-type": "application/json", "x-auth-token": "issued", "x-user-id": "u1"}, "request": "POST /api/v1/chat.postMessage"}
pushover:
  - {"body": {"message": "cart: say \"hi\" & <go>\né", "priority": "0", "token": "tttttttttttttttttttttttttttttt", "user": "uuuuuuuuuuuuuuuuuuuuuuuuuuuuuu"}, "headers": {"content-type": "application/x-www-form-urlencoded"}, "request": "POST /1/messages.json"}
