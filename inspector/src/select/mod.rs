//! Which events a job reads, and the one pass that reads them: the filter, `--during`, plans and aggregates.

mod analysis;
mod batches;
mod by_process;
pub(crate) mod coverage;
mod describe;
pub(crate) mod during;
mod filter;
mod first_pass;
pub(crate) mod first_weights;
mod input;
mod order;
mod part;
mod pass;
pub(crate) mod plan;
mod possible;
mod scope;
mod shortfalls;
mod vocabulary;

pub(crate) use self::analysis::{Analysis, Gather};
pub(crate) use self::batches::Render;
pub(crate) use self::by_process::{ByProcess, ByProgram};
pub(crate) use self::describe::{Selected, name_of};
pub(crate) use self::during::Enclosing;
pub use self::filter::Filter;
pub(crate) use self::first_pass::FindApplication;
pub use self::input::Input;
pub(crate) use self::order::{Timed, WholeOrder};
pub(crate) use self::part::Part;
pub use self::scope::Scope;
