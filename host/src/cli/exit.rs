use std::io;

/// Why a command failed, which decides its exit status.
pub enum Exit {
    /// Something was wrong before any data was read.
    Usage(anyhow::Error),
    /// A record, a plugin or I/O stopped it.
    Stopped(anyhow::Error),
    /// The same as `Usage`, but it has been reported already.
    Invalid,
    /// The reader of its output has gone, which is no fault.
    ClosedPipe,
}

impl Exit {
    pub fn usage(message: impl std::fmt::Display) -> Self {
        Self::Usage(anyhow::anyhow!("{message}"))
    }
}

impl From<crate::LoadError> for Exit {
    fn from(error: crate::LoadError) -> Self {
        let each: Vec<_> = error.diagnostics().iter().map(ToString::to_string).collect();
        Self::usage(each.join("\n\nerror: "))
    }
}

impl From<anyhow::Error> for Exit {
    fn from(error: anyhow::Error) -> Self {
        Self::Stopped(error)
    }
}

impl From<io::Error> for Exit {
    fn from(error: io::Error) -> Self {
        if error.kind() == io::ErrorKind::BrokenPipe { Self::ClosedPipe } else { Self::Stopped(error.into()) }
    }
}
