//! Names for managed rules: `testers`, then `testers-1` and so on, as Argo's Gateway API plugin numbers them.

use std::collections::BTreeSet;

/// Hands out names that no other rule of an object has.
pub struct RuleNames<'a> {
    managed_routes: &'a [String],
    taken: BTreeSet<String>,
}

impl<'a> RuleNames<'a> {
    pub fn new(managed_routes: &'a [String], taken: impl IntoIterator<Item = String>) -> Self {
        Self { managed_routes, taken: taken.into_iter().collect() }
    }

    /// The first free name for a rule of this `managedRoutes` entry.
    pub fn next(&mut self, entry: &str) -> String {
        let mut name = entry.to_owned();
        let mut number = 0;
        while self.taken.contains(&name) || (number > 0 && self.managed_routes.contains(&name)) {
            number += 1;
            name = format!("{entry}-{number}");
        }
        self.taken.insert(name.clone());
        name
    }

    /// The `managedRoutes` entry for which [`Self::next`] could have given this name.
    pub fn entry_of(managed_routes: &'a [String], name: &str) -> Option<&'a str> {
        let find = |name: &str| managed_routes.iter().map(String::as_str).find(|entry| *entry == name);
        let numbered = || name.rsplit_once('-').filter(|(_, number)| number.parse::<u32>().is_ok());
        find(name).or_else(|| find(numbered()?.0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_skip_taken_names_and_other_entries() {
        let managed = ["beta".to_owned(), "beta-2".to_owned()];
        let mut names = RuleNames::new(&managed, ["beta-1".to_owned()]);
        assert_eq!([names.next("beta"), names.next("beta"), names.next("beta-2")], ["beta", "beta-3", "beta-2"]);

        let entries = ["beta-3", "beta-2", "beta-x", "alpha"].map(|name| RuleNames::entry_of(&managed, name));
        assert_eq!(entries, [Some("beta"), Some("beta-2"), None, None]);
    }
}
