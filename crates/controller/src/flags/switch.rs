//! Flags that are on or off, in all the spellings that Argo's take.

use clap::builder::BoolishValueParser;
use clap::{Arg, ArgAction};

/// Lets a flag be written `--flag`, `--flag=false` or `--flag false`.
pub trait Switch {
    fn switch(self) -> Self;
}

impl Switch for Arg {
    fn switch(self) -> Self {
        let off_unless_set = if self.get_default_values().is_empty() { self.default_value("false") } else { self };
        off_unless_set
            .action(ArgAction::Set)
            .required(false)
            .num_args(0..=1)
            .default_missing_value("true")
            .value_name("BOOL")
            .value_parser(BoolishValueParser::new())
            .hide_possible_values(true)
    }
}
