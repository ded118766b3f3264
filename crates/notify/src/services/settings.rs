//! What several services read from their settings in the same way.

use std::collections::BTreeMap;
use std::ops::Deref;

use reqwest::Url;

use crate::config::Owner;
use crate::fields::Fields;

#[derive(Clone, Copy)]
pub struct Settings<'a> {
    pub fields: Fields<'a>,
    pub owner: &'a Owner,
}

/// A URL or a key for each recipient.
pub struct ByRecipient<T> {
    field: &'static str,
    values: BTreeMap<String, T>,
}

impl<'a> Deref for Settings<'a> {
    type Target = Fields<'a>;

    fn deref(&self) -> &Self::Target {
        &self.fields
    }
}

impl Settings<'_> {
    pub fn url(self, field: &str) -> Result<Url, String> {
        self.checked_url(field, &self.required(field)?)
    }

    pub fn url_or(self, field: &str, usual: &str) -> Result<Url, String> {
        self.checked_url(field, &self.text_or(field, usual))
    }

    pub fn checked_url(self, field: &str, text: &str) -> Result<Url, String> {
        let url = Url::parse(text.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or_else(|| format!("{field} is not a URL that starts with http:// or https://"))?;
        self.owner.may_call(url.host_str().unwrap_or_default()).map(|()| url)
    }

    /// A URL that is of no use fails only its own recipient.
    pub fn urls(self, field: &'static str) -> Result<ByRecipient<Result<Url, String>>, String> {
        self.by_recipient(field, |recipient, text| self.checked_url(&format!("{field}.{recipient}"), text))
    }

    pub fn keys(self, field: &'static str) -> Result<ByRecipient<String>, String> {
        self.by_recipient(field, |_, text| text.trim().to_owned())
    }

    fn by_recipient<T>(self, field: &'static str, read: impl Fn(&str, &str) -> T) -> Result<ByRecipient<T>, String> {
        let entries =
            self.get(field).entries().map(|(recipient, it)| (recipient.to_owned(), read(recipient, &it.as_text())));
        let values: BTreeMap<_, _> = entries.collect();
        if values.is_empty() { Err(format!("{field} names no recipient")) } else { Ok(ByRecipient { field, values }) }
    }

    /// The user and the password.
    pub fn basic_auth(self) -> Option<(String, String)> {
        Some(self.get("basicAuth")).filter(|it| it.is_set()).map(|it| (it.word("username"), it.text("password")))
    }

    /// Stops a tenant from acting with the controller's own files or cloud identity.
    pub fn require_operator(self, what: &str) -> Result<(), String> {
        if *self.owner == Owner::Operator { Ok(()) } else { Err(format!("only the central config may use {what}")) }
    }
}

impl<T> ByRecipient<T> {
    pub fn get(&self, recipient: &str) -> Result<&T, String> {
        self.values.get(recipient).ok_or_else(|| format!("{} has no recipient {recipient:?}", self.field))
    }
}

impl ByRecipient<Result<Url, String>> {
    pub fn url(&self, recipient: &str) -> Result<Url, String> {
        self.get(recipient)?.clone()
    }
}
