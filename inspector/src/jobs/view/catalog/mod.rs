//! Every view. Names, titles and labels are those that the JDK's `jfr view` prints, so that its users feel at home.

mod application;
mod environment;
mod jvm;

use super::declaration::{Declaration, Input};
use crate::select::plan::Select;

/// The views under their headings.
pub(super) fn sections() -> [(&'static str, Vec<Declaration>); 3] {
    [
        ("Java virtual machine", jvm::views()),
        ("Environment", environment::views()),
        ("Application", application::views()),
    ]
}

/// By name.
pub(super) fn all() -> Vec<Declaration> {
    let mut views: Vec<_> = sections().into_iter().flat_map(|(_, views)| views).collect();
    views.sort_by_key(|view| view.name);
    views
}

const APPLICATION_METHOD: Input = Select::Application;

/// The stack of an exception starts in its own constructors.
const THROWING_METHOD: Input =
    Select::Frame(|method| method.get("name").and_then(|name| name.as_str()).as_deref() != Some("<init>"));
