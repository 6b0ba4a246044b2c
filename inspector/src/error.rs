use std::{fmt, io};

/// The result of one of this crate's jobs.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a job could not be done. The message says what to change.
pub struct Error(Box<Cause>);

enum Cause {
    Recording(jfrkit_decoder::Error),
    Output(io::Error),
    Message(String),
}

impl Error {
    /// A bad option or rule, or a recording that cannot answer the question.
    #[doc(hidden)]
    #[cold]
    pub fn new(message: impl fmt::Display) -> Self {
        Self(Box::new(Cause::Message(message.to_string())))
    }

    /// A failure to read or write the file at `path`.
    #[doc(hidden)]
    pub fn in_file(path: &std::path::Path, cause: impl fmt::Display) -> Self {
        Self::new(format!("{}: {cause}", path.display()))
    }

    /// Gives an error from the decoder the place of the event that caused it.
    pub(crate) fn at(self, event: &jfrkit_decoder::Event<'_>) -> Self {
        match *self.0 {
            Cause::Recording(error) => event.object().chunk().locate(error, event.offset()).into(),
            other => Self(Box::new(other)),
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
            Cause::Message(message) => f.write_str(message),
        }
    }
}

// `fn main() -> Result<..>` prints errors with Debug.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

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
