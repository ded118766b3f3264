//! Copies a spawned plugin's output to the controller's log, up to a rate that a flood cannot exceed.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::time::{Duration, Instant};

/// A longer line is split.
const LONGEST_LINE: u64 = 16 * 1024;

const BYTES_PER_SECOND: usize = 128 * 1024;

/// The rest between reads while discarding, which keeps a flood from costing us a core.
const DISCARD_PAUSE: Duration = Duration::from_millis(5);

/// Runs on a thread of its own, which ends with the output.
pub(crate) fn forward(name: String, output: impl Read + Send + 'static) -> io::Result<()> {
    let copy = move || copy_lines(&name, BufReader::with_capacity(64 * 1024, output), io::stderr());
    std::thread::Builder::new().name("plugin-output".into()).spawn(copy).map(drop)
}

fn copy_lines(name: &str, mut output: impl BufRead, mut log: impl Write) -> io::Result<()> {
    let (mut second_ends, mut written) = (Instant::now(), 0);
    while let Some(line) = next_line(name, &mut output)? {
        if Instant::now() >= second_ends {
            (second_ends, written) = (Instant::now() + Duration::from_secs(1), 0);
        }
        // A log that cannot be written must not break the plugin's pipe.
        let _ = log.write_all(line.as_bytes());
        written += line.len();
        if written > BYTES_PER_SECOND {
            let dropped = discard_until(second_ends, &mut output)?;
            tracing::warn!(plugin = name, "the plugin floods its output; {dropped} bytes were dropped");
        }
    }
    Ok(())
}

/// A JSON line stays JSON. Any other is marked with the plugin's name.
fn next_line(name: &str, output: &mut impl BufRead) -> io::Result<Option<String>> {
    let mut bytes = Vec::new();
    if output.take(LONGEST_LINE).read_until(b'\n', &mut bytes)? == 0 {
        return Ok(None);
    }
    let text = String::from_utf8_lossy(&bytes);
    let text = text.trim_end();
    Ok(Some(if text.starts_with('{') { format!("{text}\n") } else { format!("[{name}] {text}\n") }))
}

fn discard_until(end: Instant, output: &mut impl BufRead) -> io::Result<usize> {
    let mut dropped = 0;
    while let buffered @ 1.. = output.fill_buf()?.len()
        && Instant::now() < end
    {
        output.consume(buffered);
        dropped += buffered;
        std::thread::sleep(DISCARD_PAUSE);
    }
    Ok(dropped)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn copied(output: &[u8]) -> String {
        let mut log = Vec::new();
        copy_lines("istio", output, &mut log).unwrap();
        String::from_utf8(log).unwrap()
    }

    #[test]
    fn lines_are_marked_unless_they_are_json() {
        assert_eq!(copied(b"one\r\n{\"a\":1}\n\xfftwo"), "[istio] one\n{\"a\":1}\n[istio] \u{fffd}two\n");
    }

    #[test]
    fn a_flood_without_line_ends_is_cut() {
        assert!(copied(&vec![b'x'; 50 * BYTES_PER_SECOND]).len() < 10 * BYTES_PER_SECOND);
    }
}
