//! Records a running JVM through HotSpot's attach protocol, with no JDK at hand.
//!
//! What is written here has the process's secrets, and whatever its other recordings switched on. The command scrubs it.

mod attach;
mod counters;
mod dumper;
mod folder;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(any(test, not(target_os = "linux")))]
mod macos;
mod process;
mod session;
mod settings;

pub use self::dumper::Dumper;
pub use self::process::{Jvm, jvms};
pub use self::session::{Record, Session};
pub use self::settings::{PRIVATE_EVENTS, settings};
pub use crate::jvm::options::major_version;
