//! Says what keeps an old object alive.

use jfrkit_decoder::Object;

use crate::jvm::application::is_platform;
use crate::jvm::names;

/// A chain of references can be as long as a linked list, and a damaged one can be a circle.
const MAX_LINKS: usize = 256;
/// A path names this many fields, the nearest to the root.
const FIELDS_NAMED: usize = 4;

/// The object's class, after the fields that lead to it if the JVM looked for those: `Cache.ALL → Entry.value → byte[]`.
/// The JDK's own fields are left out, since they are the insides of collections.
pub(super) fn describe(object: Object<'_>) -> Option<String> {
    let class_of = |object: &Object<'_>| names::class_name(&object.get("type")?.as_object()?);
    let (class, mut fields, mut held) = (class_of(&object)?, Vec::new(), object);
    for _ in 0..MAX_LINKS {
        let Some(holder) = held.get("referrer.object").and_then(|holder| holder.as_object()) else { break };
        let field = held.get("referrer.field.name").and_then(|name| name.as_str());
        let description = holder.get("description").and_then(|text| text.as_str()).unwrap_or_default();
        let static_of = description.strip_prefix("Class Name: ").map(|class| class.replace('/', "."));
        let is_root = static_of.is_some();
        if let (Some(owner), Some(field)) = (static_of.or_else(|| class_of(&holder)), field)
            && (is_root || !is_platform(&owner) || field == "threadLocals")
        {
            fields.push(format!("{owner}.{field}"));
        }
        if is_root {
            break;
        }
        held = holder;
    }
    fields.dedup();
    Some(Vec::from_iter(fields.into_iter().rev().take(FIELDS_NAMED).chain([class])).join(" → "))
}
