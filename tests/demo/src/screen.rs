//! Shows frames: redrawn in place on a terminal, and as plain lines anywhere else.

use std::io::{IsTerminal, Write, stdout};

use crate::frame::Frame;

/// Long lines are cut rather than wrapped, or the next frame would not cover this one.
const WRAP_OFF: &str = "\x1b[?7l";
const WRAP_ON: &str = "\x1b[?7h";
const LINE_UP: &str = "\x1b[F";
const CLEAR_BELOW: &str = "\x1b[J";

pub struct Screen {
    is_live: bool,
    lines_drawn: usize,
}

impl Screen {
    pub fn new() -> Self {
        let wants_plain = std::env::var_os("NO_COLOR").is_some() || std::env::var("TERM").is_ok_and(|it| it == "dumb");
        Self { is_live: stdout().is_terminal() && !wants_plain, lines_drawn: 0 }
    }

    pub fn show(&mut self, frame: &Frame) -> std::io::Result<()> {
        if !self.is_live {
            return frame.news.iter().try_for_each(|line| writeln!(stdout(), "{line}"));
        }
        let lines = frame.to_ansi();
        let text =
            format!("{}{CLEAR_BELOW}{WRAP_OFF}\n{}{WRAP_ON}\n", LINE_UP.repeat(self.lines_drawn), lines.join("\n"));
        self.lines_drawn = lines.len() + 1;
        stdout().write_all(text.as_bytes())
    }
}
