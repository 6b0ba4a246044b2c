//! Every view. Names, titles and labels are those that the JDK's `jfr view` prints, so that its users feel at home.

mod application;
mod environment;
mod jvm;

use jfrkit_decoder::Object;

use super::declaration::{Declaration, Input};
use crate::query::Select;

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

/// The first method that the bootstrap loader did not load or, where loaders are not recorded, that is not the JDK's.
const APPLICATION_METHOD: Input = Select::Frame(|method| {
    if let Some(loader) = method.get("type.classLoader").and_then(|loader| loader.as_object()) {
        return loader.get("type").is_some_and(|class| !class.is_null());
    }
    let class = text(method, "type.name").replace('/', ".");
    !["java.", "javax.", "jdk.", "sun.", "com.sun."].iter().any(|package| class.starts_with(package))
});

/// The stack of an exception starts in its own constructors.
const THROWING_METHOD: Input = Select::Frame(|method| text(method, "name") != "<init>");

fn text(method: &Object<'_>, path: &str) -> String {
    method.get(path).and_then(|value| value.as_str()).unwrap_or_default().into_owned()
}
