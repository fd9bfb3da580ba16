//! A case's clock: how much time passes after which line of the input.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::diagnostic::{Code, Diagnostic, Span};
use crate::manifest::yaml;

/// Reads a YAML map such as `2: 10s`.
pub fn parse(name: &str, text: &str, input_lines: u64) -> Result<BTreeMap<u64, Duration>, Diagnostic> {
    let mut waits = BTreeMap::new();
    let Some(map) = yaml::parse(&Span::whole(name, text))? else { return Ok(waits) };
    let help = |error: Diagnostic| error.help("write `2: 10s` to let ten seconds pass after line 2 of the input");
    for (key, time) in map.entries().map_err(help)? {
        let line = key.text()?.parse().ok().filter(|&line| line <= input_lines);
        let line = line.ok_or_else(|| help(key.unexpected(&format!("a line number up to {input_lines}"))))?;
        if waits.insert(line, time.parse(humantime::parse_duration).map_err(help)?).is_some() {
            return Err(key.error(Code::DuplicateName, format!("line {line} is here twice")));
        }
    }
    Ok(waits)
}
