use std::path::Path;
use std::{fmt, io};

/// The result of one of this crate's jobs.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The broad cause of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A recording could not be read. [`Error::as_recording_error`] has the details.
    Recording,
    /// The output, or a file other than a recording, could not be read or written.
    Io,
    /// An option, a name or a rule is wrong, or does not fit the recording.
    Invalid,
    /// The recording, as filtered, has none of the events that the job needs.
    NoEvents,
    /// The job was [cancelled](crate::Input::cancel_when).
    Cancelled,
}

impl ErrorKind {
    /// As in an error's JSON: `recording`, `io`, `invalid`, `no-events` or `cancelled`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Recording => "recording",
            Self::Io => "io",
            Self::Invalid => "invalid",
            Self::NoEvents => "no-events",
            Self::Cancelled => "cancelled",
        }
    }
}

/// Why a job could not be done. The message says what to change, and includes that of its
/// [`source`](std::error::Error::source).
///
/// ```
/// use std::error::Error as _;
///
/// let error = jfrkit::check::Budgets::load("no-such-rules.toml").unwrap_err();
/// assert_eq!(error.kind(), jfrkit::ErrorKind::Io);
/// let cause = error.source().and_then(|source| source.downcast_ref::<std::io::Error>());
/// assert_eq!(cause.map(std::io::Error::kind), Some(std::io::ErrorKind::NotFound));
/// ```
pub struct Error(Box<Cause>);

enum Cause {
    Recording(jfrkit_decoder::Error),
    Output(io::Error),
    /// What was being done to which file, and the failure.
    File(String, io::Error),
    Message(ErrorKind, String),
}

impl Error {
    /// A bad option or rule, or a recording that cannot answer the question.
    #[doc(hidden)]
    #[cold]
    pub fn new(message: impl fmt::Display) -> Self {
        Self::of_kind(ErrorKind::Invalid, message)
    }

    pub(crate) fn of_kind(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self(Box::new(Cause::Message(kind, message.to_string())))
    }

    /// What is wrong with the file at `path`, or with naming it.
    #[doc(hidden)]
    pub fn in_file(path: &Path, cause: impl fmt::Display) -> Self {
        Self::new(format!("{}: {cause}", path.display()))
    }

    /// A failure to read or write the file at `path`.
    #[doc(hidden)]
    pub fn io(path: &Path, failure: io::Error) -> Self {
        Self(Box::new(Cause::File(path.display().to_string(), failure)))
    }

    /// As [`io`](Self::io), with what could not be done.
    pub(crate) fn cannot(what: &str, path: &Path, failure: io::Error) -> Self {
        Self(Box::new(Cause::File(format!("{}: cannot {what}", path.display()), failure)))
    }

    /// Gives an error from the decoder the place of the event that caused it.
    pub(crate) fn at(self, event: &jfrkit_decoder::Event<'_>) -> Self {
        match *self.0 {
            Cause::Recording(error) => event.object().chunk().locate(error, event.offset()).into(),
            other => Self(Box::new(other)),
        }
    }

    /// The broad cause.
    pub fn kind(&self) -> ErrorKind {
        match *self.0 {
            Cause::Recording(_) => ErrorKind::Recording,
            Cause::Output(_) | Cause::File(..) => ErrorKind::Io,
            Cause::Message(kind, _) => kind,
        }
    }

    /// Whether the output was a pipe whose reader has gone, as when `head` has seen enough.
    pub fn is_broken_pipe(&self) -> bool {
        matches!(&*self.0, Cause::Output(error) if error.kind() == io::ErrorKind::BrokenPipe)
    }

    /// The decoder's error, if a recording could not be read.
    pub fn as_recording_error(&self) -> Option<&jfrkit_decoder::Error> {
        if let Cause::Recording(error) = &*self.0 { Some(error) } else { None }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &*self.0 {
            Cause::Recording(error) => error.fmt(f),
            Cause::Output(error) => write!(f, "cannot write the output: {error}"),
            Cause::File(context, error) => write!(f, "{context}: {error}"),
            Cause::Message(_, message) => f.write_str(message),
        }
    }
}

// `fn main() -> Result<..>` prints errors with Debug.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        match &*self.0 {
            Cause::Recording(error) => Some(error),
            Cause::Output(error) | Cause::File(_, error) => Some(error),
            Cause::Message(..) => None,
        }
    }
}

impl From<jfrkit_decoder::Error> for Error {
    fn from(error: jfrkit_decoder::Error) -> Self {
        Self(Box::new(Cause::Recording(error)))
    }
}

/// A failure to write the output.
impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self(Box::new(Cause::Output(error)))
    }
}
