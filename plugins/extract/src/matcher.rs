//! Finds the groups of a regular expression's first match.

use std::ops::Range;

use regex::{CaptureLocations, Regex};
use unspool_sdk::Text;

use crate::backtracker::Backtracker;

pub struct Matcher {
    regex: Regex,
    /// Tried first, since it is several times quicker at groups.
    backtracker: Option<Backtracker>,
    locations: CaptureLocations,
    groups: Vec<Option<Range<usize>>>,
}

impl Matcher {
    pub fn new(pattern: &str) -> Result<Self, regex::Error> {
        let regex = Regex::new(pattern)?;
        Ok(Self {
            backtracker: regex_syntax::parse(pattern).ok().and_then(|syntax| Backtracker::new(&syntax)),
            locations: regex.capture_locations(),
            groups: vec![None; regex.captures_len()],
            regex,
        })
    }

    /// The number and the name of each group that has one.
    pub fn names(&self) -> impl Iterator<Item = (usize, &str)> {
        self.regex.capture_names().enumerate().filter_map(|(group, name)| Some((group, name?)))
    }

    /// Where each group lies, by its number from 1.
    pub fn find(&mut self, text: &Text) -> Option<&[Option<Range<usize>>]> {
        if !self.backtracker.as_mut().is_some_and(|quick| quick.matches(text.as_bytes(), &mut self.groups)) {
            self.regex.captures_read(&mut self.locations, text)?;
            for (number, group) in self.groups.iter_mut().enumerate() {
                *group = self.locations.get(number).map(|(start, end)| start..end);
            }
        }
        Some(&self.groups)
    }
}
