use std::fmt;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

use super::node::Place;

/// Why a pipeline did not load. It displays with the line of the manifest at fault, and a remedy.
#[derive(Clone)]
pub struct LoadError {
    message: String,
    place: Option<Place>,
    help: Option<String>,
}

impl LoadError {
    pub(crate) fn new(message: impl ToString) -> Self {
        Self { message: message.to_string(), place: None, help: None }
    }

    pub(super) fn at(place: &Place, message: impl ToString) -> Self {
        Self { place: Some(place.clone()), ..Self::new(message) }
    }

    pub(super) fn help(self, help: impl ToString) -> Self {
        Self { help: Some(help.to_string()), ..self }
    }

    /// The same as its `Display`, on one line and without the excerpt: for a log.
    pub fn summary(&self) -> String {
        let line = |place: &Place| {
            place.source.text.as_bytes()[..place.range.start].iter().filter(|&&byte| byte == b'\n').count() + 1
        };
        let place = self.place.as_ref().map(|place| format!("{}:{}: ", place.source.name, line(place)));
        let help = self.help.as_ref().map(|help| format!("; {help}"));
        format!("{}{}{}", place.unwrap_or_default(), self.message, help.unwrap_or_default())
    }
}

impl fmt::Display for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let excerpt = self.place.as_ref().map(|Place { source, range }| {
            Snippet::source(&source.text).path(&source.name).annotation(AnnotationKind::Primary.span(range.clone()))
        });
        let report = annotate_snippets::Group::with_title(Level::ERROR.no_name().primary_title(&self.message))
            .elements(excerpt)
            .elements(self.help.as_ref().map(|help| Level::HELP.message(help)));
        f.write_str(&Renderer::plain().render(&[report]))
    }
}

impl fmt::Debug for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.summary())
    }
}

impl std::error::Error for LoadError {}
