//! The flame graph: one HTML page that holds its data, its style and its script.
//!
//! The page is given each profile as a tree from the root, with each box's own cost. The script works out all else:
//! widths, the reverse view, the table of methods, and the cost within a range of time.

mod assemble;
mod graph;
mod pack;
mod paths;
#[cfg(test)]
mod tests;
pub(crate) mod timeline;
mod tree;

pub(crate) use self::assemble::{Target, write_page};
pub(crate) use self::graph::{Blame, Graph};
pub(crate) use self::paths::Path;
