use std::fmt;

/// The result of configuring a processor, or of processing a record.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why options are refused or a record fails. Any string or standard error converts to it with `?`.
#[derive(Debug, PartialEq)]
pub struct Error {
    pub(crate) message: String,
    pub(crate) option: Option<String>,
}

impl Error {
    /// An error about one option, which the host points at in the manifest.
    pub fn option(name: &str, message: impl ToString) -> Self {
        Self { message: message.to_string(), option: Some(name.to_owned()) }
    }

    /// The cause, as the user will read it.
    pub fn message(&self) -> &str {
        &self.message
    }
}

impl<E: fmt::Display> From<E> for Error {
    #[cold]
    fn from(cause: E) -> Self {
        Self { message: cause.to_string(), option: None }
    }
}

/// Returns an [`Error`] with a formatted message.
#[macro_export]
macro_rules! bail {
    ($($message:tt)+) => {
        return Err($crate::Error::from(format!($($message)+)))
    };
}
