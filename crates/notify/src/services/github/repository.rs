//! What a letter can do in a repository. A part that has been done is not done again when a later one is retried.

use super::*;

const MAX_DESCRIPTION: usize = 140;
const MAX_COMMENT: usize = 65_000;
const PAGE_SIZE: usize = 100;
const MAX_PAGES: usize = 10;

pub struct Repository<'a> {
    pub attempt: &'a Attempt<'a>,
    pub url: Url,
    pub token: String,
    pub revision: String,
}

impl Repository<'_> {
    pub async fn tell(&self, letter: &Letter) -> Sent {
        let description = shortened(&letter.message, MAX_DESCRIPTION);
        for name in ["status", "deployment", "pullRequestComment", "checkRun", "repositoryDispatch"] {
            let part = letter.fields().get(name);
            let step = async {
                match name {
                    _ if !part.is_set() => Ok(Value::Null),
                    "status" => self.set_status(part, &description).await,
                    "deployment" => self.deploy(part, &description).await,
                    "pullRequestComment" => self.comment(part).await.map(|()| Value::Null),
                    "checkRun" => self.add_check(part).await,
                    _ => {
                        let event = json!({"event_type": part.text("event_type"), "client_payload": part.json("client_payload")?});
                        self.write(Method::POST, &["dispatches"], without_blanks(event)).await
                    }
                }
            };
            self.attempt.once(name, step).await?;
        }
        Ok(())
    }

    async fn set_status(&self, part: Fields<'_>, description: &str) -> Result<Value, Failure> {
        let status = json!({
            "state": part.text("state"),
            "description": description,
            "context": part.text("label"),
            "target_url": part.text("targetURL"),
        });
        self.write(Method::POST, &["statuses", &self.revision], without_blanks(status)).await
    }

    async fn deploy(&self, part: Fields<'_>, description: &str) -> Result<Value, Failure> {
        let environment = part.text("environment");
        let earlier = self.read(&["deployments"], &[("environment", &environment), ("ref", &self.revision)]).await?;
        let mut id = earlier[0]["id"].clone();
        if id.is_null() {
            let contexts = part.get("requiredContexts");
            let mut deployment = without_blanks(json!({
                "ref": part.text_or("reference", &self.revision),
                "environment": environment,
                "auto_merge": part.flag("autoMerge") || !part.get("autoMerge").is_set(),
                "transient_environment": part.flag("transientEnvironment"),
            }));
            // An empty list asks for no checks, and an absent one for all.
            if contexts.is_set() {
                deployment["required_contexts"] = contexts.words().into();
            }
            id = self.write(Method::POST, &["deployments"], deployment).await?["id"].clone();
        }
        let id = id.as_u64().ok_or("GitHub made no deployment")?.to_string();
        let status = json!({
            "state": part.text("state"),
            "description": description,
            "log_url": part.text("logURL"),
            "environment": environment,
            "environment_url": part.text("environmentURL"),
        });
        self.write(Method::POST, &["deployments", &id, "statuses"], without_blanks(status)).await
    }

    /// On each pull request that has the commit. A comment with a tag replaces the earlier one with that tag.
    async fn comment(&self, part: Fields<'_>) -> Sent {
        let tag = part.required("commentTag").ok().map(|tag| format!("<!-- argocd-notifications {tag} -->"));
        let lines: Vec<String> =
            [shortened(&part.text("content"), MAX_COMMENT)].into_iter().chain(tag.clone()).collect();
        let requests = self.read(&["commits", &self.revision, "pulls"], &[]).await?;
        let numbers: Vec<u64> = Fields(&requests).items().filter_map(|it| it.0["number"].as_u64()).collect();
        for number in numbers {
            let (number, comment) = (number.to_string(), json!({"body": lines.join("\n")}));
            let step = async {
                match self.tagged_comment(&number, tag.as_deref()).await? {
                    Some(id) => self.write(Method::PATCH, &["issues", "comments", &id.to_string()], comment).await,
                    None => self.write(Method::POST, &["issues", &number, "comments"], comment).await,
                }
            };
            self.attempt.once(&number, step).await?;
        }
        Ok(())
    }

    async fn tagged_comment(&self, number: &str, tag: Option<&str>) -> Result<Option<u64>, Failure> {
        let Some(tag) = tag else { return Ok(None) };
        for page in 1..=MAX_PAGES {
            let query = [("page", &*page.to_string()), ("per_page", &*PAGE_SIZE.to_string())];
            let comments = self.read(&["issues", number, "comments"], &query).await?;
            let found = Fields(&comments).items().find(|comment| comment.text("body").contains(tag));
            if found.is_some() || Fields(&comments).items().count() < PAGE_SIZE {
                return Ok(found.and_then(|comment| comment.0["id"].as_u64()));
            }
        }
        Ok(None)
    }

    async fn add_check(&self, part: Fields<'_>) -> Result<Value, Failure> {
        let mut check = picked(part, &["name", "details_url", "status", "conclusion", "started_at", "completed_at"]);
        if check["status"].is_null() && !check["conclusion"].is_null() {
            check["status"] = "completed".into();
        }
        (check["head_sha"], check["external_id"]) = (self.revision.as_str().into(), "argocd-notifications".into());
        check["output"] = picked(part.get("output"), &["title", "summary", "text"]);
        self.write(Method::POST, &["check-runs"], without_blanks(check)).await
    }

    async fn read(&self, path: &[&str], query: &[(&str, &str)]) -> Result<Value, Failure> {
        let given: Vec<_> = query.iter().filter(|(_, value)| !value.is_empty()).collect();
        exchange(self.request(Method::GET, path)?.query(&given)).await
    }

    async fn write(&self, method: Method, path: &[&str], body: Value) -> Result<Value, Failure> {
        exchange(self.request(method, path)?.json(&body)).await
    }

    fn request(&self, method: Method, path: &[&str]) -> Result<reqwest::RequestBuilder, Failure> {
        let request = self.attempt.request(method, below(&self.url, path))?;
        Ok(request.header("authorization", format!("token {}", self.token)).header("accept", MEDIA_TYPE))
    }
}

fn shortened(text: &str, most: usize) -> String {
    if text.chars().count() > most {
        text.chars().take(most - 3).chain("...".chars()).collect()
    } else {
        text.to_owned()
    }
}
