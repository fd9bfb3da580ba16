use std::io;

pub const MAX_COLUMNS: usize = 10_000;

/// `example` is a column that came late.
pub fn too_many_columns(example: &str) -> io::Error {
    let example: String = example.chars().take(80).collect();
    io::Error::other(format!(
        "the table would have over 10,000 columns, such as `{example}`; if keys are data, turn them into rows with `pivoter`, or choose columns with `--columns`"
    ))
}
