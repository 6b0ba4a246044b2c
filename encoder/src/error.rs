use std::path::Path;
use std::sync::Arc;
use std::{fmt, io};

/// The result of writing or recording.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The broad cause of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The operating system refused, as for a full disk. [`Error::io_error`] says how.
    Io,
    /// A type, a value or a setting is not valid. Nothing was written for it.
    Invalid,
    /// An event or the number of types is past what the format holds.
    Limit,
    /// Another recorder is running, or other code has the sampler's signal.
    Busy,
    /// This platform cannot do it.
    Unsupported,
}

/// Why writing or recording failed.
///
/// ```
/// use jfrkit_encoder::{ErrorKind, Recorder};
///
/// let error = Recorder::builder().start("no/such/folder/app.jfr").unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::Io);
/// assert_eq!(error.io_error().unwrap().kind(), std::io::ErrorKind::NotFound);
/// ```
#[derive(Clone)]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    message: String,
    io: Option<Arc<io::Error>>,
}

impl Error {
    #[cold]
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details { kind, message: message.into(), io: None }))
    }

    #[cold]
    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Invalid, message)
    }

    /// `action` completes "cannot ...".
    #[cold]
    pub(crate) fn io(action: impl fmt::Display, error: io::Error) -> Self {
        Self(Box::new(Details {
            kind: ErrorKind::Io,
            message: format!("cannot {action}: {error}"),
            io: Some(error.into()),
        }))
    }

    pub(crate) fn writing(path: &Path) -> impl Fn(io::Error) -> Self {
        move |error| Self::io(format_args!("write {}", path.display()), error)
    }

    pub(crate) fn with_note(self, note: &str) -> Self {
        Self(Box::new(Details { message: format!("{self}; {note}"), ..*self.0 }))
    }

    /// The broad cause.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// What the operating system or the destination reported, for [`ErrorKind::Io`].
    pub fn io_error(&self) -> Option<&io::Error> {
        self.0.io.as_deref()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

// `fn main() -> Result<..>` prints errors with Debug.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {self}", self.0.kind)
    }
}

impl std::error::Error for Error {}
