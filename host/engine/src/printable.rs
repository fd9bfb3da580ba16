use std::fmt;

/// Displays text from a record, a file name or a plugin with its control characters escaped, so that
/// it can neither start a line of its own nor drive the terminal.
pub struct Printable<'a>(pub &'a str);

impl fmt::Display for Printable<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.chars().try_for_each(|character| match character {
            control if control.is_control() => write!(f, "{}", control.escape_default()),
            plain => write!(f, "{plain}"),
        })
    }
}

/// "1 record", "2 records".
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
