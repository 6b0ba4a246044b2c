use std::fmt;
use std::sync::Arc;

/// The result of reading a recording.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The broad cause of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The operating system could not open or read the input.
    Io,
    /// The input is empty, text, or some other kind of file.
    NotARecording,
    /// The input uses a format version or container feature that cannot be read.
    Unsupported,
    /// The input was cut short, or its writer had not finished.
    Incomplete,
    /// The bytes contradict the format.
    Corrupt,
    /// The input is past one of the stated limits.
    Limit,
    /// A value does not fit the Rust type that it is read into.
    Mismatch,
}

/// What went wrong, and where: the file, chunk, byte offset and field, as far as they are known.
#[derive(Clone)]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    cause: String,
    file: Option<Arc<str>>,
    chunk: Option<usize>,
    offset: Option<u64>,
    field: Option<String>,
}

impl Error {
    #[cold]
    pub(crate) fn new(kind: ErrorKind, cause: impl fmt::Display) -> Self {
        Self(Box::new(Details { kind, cause: cause.to_string(), file: None, chunk: None, offset: None, field: None }))
    }

    pub(crate) fn in_file(mut self, file: Option<Arc<str>>) -> Self {
        self.0.file = file;
        self
    }

    pub(crate) fn at(mut self, origin: &Origin, offset_in_chunk: usize) -> Self {
        self.0.chunk = Some(origin.index);
        self.0.offset = Some(origin.offset + offset_in_chunk as u64);
        self.in_file(origin.file.clone())
    }

    /// Puts `name` in front of the field path, as the error travels outwards.
    pub(crate) fn in_field(mut self, name: &str) -> Self {
        // A path that hit the nesting limit would bury the cause.
        if self.0.kind != ErrorKind::Limit {
            self.0.field = Some(self.0.field.take().map_or_else(|| name.to_owned(), |rest| format!("{name}.{rest}")));
        }
        self
    }

    /// The broad cause.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The [index](crate::Chunk::index) of the chunk. Messages count from 1, and this from 0.
    pub fn chunk(&self) -> Option<usize> {
        self.0.chunk
    }

    /// The byte offset in the file, after any decompression.
    pub fn offset(&self) -> Option<u64> {
        self.0.offset
    }

    /// The cause in words, without its place.
    #[doc(hidden)]
    pub fn cause(&self) -> &str {
        &self.0.cause
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(file) = &self.0.file {
            write!(f, "{file}: ")?;
        }
        if let (Some(chunk), Some(offset)) = (self.0.chunk, self.0.offset) {
            write!(f, "chunk {}, offset {offset}: ", chunk + 1)?;
        }
        if let Some(field) = &self.0.field {
            write!(f, "{field}: ")?;
        }
        f.write_str(&self.0.cause)
    }
}

// `fn main() -> Result<..>` prints errors with Debug.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {self}", self.0.kind)
    }
}

impl std::error::Error for Error {}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::new(ErrorKind::Io, error)
    }
}

/// Where a chunk starts.
#[derive(Clone, Debug)]
pub(crate) struct Origin {
    pub(crate) file: Option<Arc<str>>,
    pub(crate) index: usize,
    pub(crate) offset: u64,
    /// Whether the chunk came out of a container.
    pub(crate) unpacked: bool,
}
