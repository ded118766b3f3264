//! Reads the audit log as it grows.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Seek, SeekFrom};
use std::path::Path;

use jiff::Timestamp;
use serde::Deserialize;

use super::Request;
use crate::Result;
use crate::error::During;

pub struct AuditLog {
    reader: BufReader<File>,
    partial_line: Vec<u8>,
    user: String,
    requests: Vec<Request>,
    unanswered: HashMap<String, usize>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    #[serde(rename = "auditID")]
    id: String,
    stage: String,
    request_received_timestamp: Timestamp,
    #[serde(rename = "requestURI")]
    uri: String,
    verb: String,
    user: User,
    #[serde(default)]
    user_agent: String,
    #[serde(default)]
    object_ref: ObjectRef,
    response_status: Option<ResponseStatus>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct User {
    username: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ObjectRef {
    resource: String,
    subresource: Option<String>,
    namespace: String,
    name: String,
}

#[derive(Deserialize)]
struct ResponseStatus {
    code: u16,
}

impl AuditLog {
    pub(crate) fn open_at_end(path: &Path, user: &str) -> Result<Self> {
        let mut file = File::open(path).during("open the audit log")?;
        file.seek(SeekFrom::End(0)).during("read the audit log")?;
        Ok(Self {
            reader: BufReader::new(file),
            partial_line: Vec::new(),
            user: user.to_owned(),
            requests: Vec::new(),
            unanswered: HashMap::new(),
        })
    }

    /// Every request since this reader was opened, in order of arrival.
    pub fn requests(&mut self) -> Result<Vec<Request>> {
        while self.reader.read_until(b'\n', &mut self.partial_line).during("read the audit log")? > 0 {
            if self.partial_line.ends_with(b"\n") {
                let line = std::mem::take(&mut self.partial_line);
                self.take_in(&String::from_utf8_lossy(&line));
            }
        }
        let mut requests = self.requests.clone();
        requests.sort_by_key(|request| request.at);
        Ok(requests)
    }

    fn take_in(&mut self, line: &str) {
        // The search spares parsing other tests' lines. Only a line that we opened the log amid fails to parse.
        let entry = line.contains(&self.user).then(|| serde_json::from_str::<Entry>(line).ok()).flatten();
        let Some(entry) = entry.filter(|entry| entry.user.username.contains(&self.user)) else { return };
        if entry.stage == "RequestReceived" {
            self.unanswered.insert(entry.id.clone(), self.requests.len());
            self.requests.push(entry.into());
        } else if let Some(index) = self.unanswered.remove(&entry.id) {
            self.requests[index] = entry.into();
        }
    }
}

impl From<Entry> for Request {
    fn from(entry: Entry) -> Self {
        let ObjectRef { resource, subresource, namespace, name } = entry.object_ref;
        Self {
            at: entry.request_received_timestamp,
            user: entry.user.username,
            process: entry.user_agent.split('/').next().unwrap_or_default().to_owned(),
            verb: entry.verb,
            resource: subresource.map_or(resource.clone(), |subresource| format!("{resource}/{subresource}")),
            namespace,
            name,
            uri: entry.uri,
            code: entry.response_status.map(|status| status.code),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use serde_json::json;

    use super::*;

    fn line(id: &str, user: &str, second: u8, code: Option<u16>) -> String {
        let entry = json!({
            "auditID": id,
            "stage": if code.is_some() { "ResponseComplete" } else { "RequestReceived" },
            "requestReceivedTimestamp": format!("2026-01-01T00:00:0{second}.000001Z"),
            "requestURI": "/ours",
            "verb": "patch",
            "user": {"username": user},
            "userAgent": "rollweir/1.0",
            "objectRef": {"resource": "rollouts", "subresource": "status"},
            "responseStatus": code.map(|code| json!({"code": code})),
        });
        format!("{entry}\n")
    }

    #[test]
    fn each_new_request_of_the_user_counts_once_even_if_read_in_halves() {
        let mut file = tempfile::NamedTempFile::new().unwrap();
        write!(file, "{}", line("before", "ours", 0, None)).unwrap();
        let mut log = AuditLog::open_at_end(file.path(), "ours").unwrap();

        let lines = [
            line("before", "ours", 0, Some(200)),
            line("late", "ours", 5, None),
            line("foreign", "theirs", 1, None),
            line("late", "ours", 5, Some(409)),
            line("early", "ours", 2, None),
        ]
        .concat();
        let (head, tail) = lines.split_at(lines.len() - 20);
        write!(file, "{head}").unwrap();
        assert_eq!(log.requests().unwrap().len(), 1);
        write!(file, "{tail}").unwrap();

        let requests = log.requests().unwrap();
        assert_eq!(requests.iter().map(|request| request.code).collect::<Vec<_>>(), [None, Some(409)]);
        assert_eq!((requests[0].process.as_str(), requests[0].resource.as_str()), ("rollweir", "rollouts/status"));
    }
}
