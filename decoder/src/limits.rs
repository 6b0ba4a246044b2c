//! Bounds on hostile input, far above what real recordings need. `docs/format.md` lists them.

/// A chunk that comes from a pipe or a container is held in memory whole.
pub const BUFFERED_CHUNK_BYTES: u64 = 2 << 30;
/// How far to look for the next chunk after damage.
pub const JUNK_BYTES: u64 = 2 << 30;
/// Containers inside containers, such as a gzip file in a zip file.
pub const CONTAINER_DEPTH: usize = 4;
/// The history that a zstd frame may ask for, which is as much as `zstd --long` does.
pub(crate) const ZSTD_WINDOW_BYTES: u64 = 128 << 20;
/// A JVM's metadata takes about 100 KB.
pub const METADATA_BYTES: usize = 16 << 20;
/// Structs stored inside structs, and wrappers around wrappers.
pub const INLINE_DEPTH: usize = 32;
/// The fields of one type, with those of its inline structs.
pub const INLINE_FIELDS: usize = 16_384;
/// References followed from one event. A JVM's longest chain to a GC root takes about 400.
pub const REFERENCE_DEPTH: u32 = 512;
/// The size of one event with all of its references written out as text, besides what it stores itself.
pub const EXPANDED_BYTES: usize = 64 << 20;

/// The headers of one entry of a tar archive, with its long name and its attributes.
pub const TAR_HEADER_BYTES: u64 = 1 << 20;
