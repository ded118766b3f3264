//! The API budget in words.

use rollweir_api::admin::ProcessReport;

/// What holds this process up, as a sentence.
pub fn trouble(process: &ProcessReport) -> Option<String> {
    let who = if process.plugin.is_some() { format!("Plugin {}", process.name) } else { "The controller".to_owned() };
    if let Some(plugin) = process.plugin.as_ref().filter(|plugin| !plugin.is_ready()) {
        return Some(format!("{who} is {} after {} restarts. {}", plugin.state, plugin.restarts, plugin.message));
    }
    let key = process.limited_by.as_ref()?;
    if key == rollweir_api::admin::OWN_LIMITER {
        let rate = process.used_qps;
        return Some(format!(
            "{who} is held up by its own client-side rate limiter, at {rate:.1} requests a second, and not by the budget. \
             Raise that limit in the plugin's arguments."
        ));
    }
    Some(format!("{who} is waiting for API budget, at {:.1} requests a second. Its limit is {key}.", process.used_qps))
}
