use std::sync::Arc;

/// An annotation on a type, field or setting, such as `jdk.jfr.Label("Heap Used")`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Annotation {
    #[doc(hidden)]
    pub type_id: u64,
    /// As stored: the elements of an array member `m` have the keys `m-0`, `m-1` and so on.
    #[doc(hidden)]
    pub attributes: Vec<(Arc<str>, Arc<str>)>,
    pub(super) name: Arc<str>,
}

impl Annotation {
    #[doc(hidden)]
    pub fn new(type_id: u64) -> Self {
        Self { type_id, attributes: Vec::new(), name: Arc::default() }
    }

    /// The full name of the annotation's type; empty if the chunk does not declare it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The value of a scalar member, as text. Most annotations have one member, `value`.
    pub fn value(&self, member: &str) -> Option<&str> {
        self.attributes.iter().find(|(key, _)| &**key == member).map(|(_, value)| &**value)
    }

    /// The elements of an array member, as text.
    pub fn values(&self, member: &str) -> Vec<&str> {
        let position = |key: &str| key.strip_prefix(member)?.strip_prefix('-')?.parse::<usize>().ok();
        let mut found: Vec<_> = self.attributes.iter().filter_map(|(k, v)| Some((position(k)?, &**v))).collect();
        found.sort_unstable();
        found.into_iter().map(|(_, value)| value).collect()
    }
}

pub(super) fn find<'a>(annotations: &'a [Annotation], name: &str) -> Option<&'a Annotation> {
    annotations.iter().find(|annotation| annotation.name() == name)
}

pub(super) fn text<'a>(annotations: &'a [Annotation], name: &str) -> Option<&'a str> {
    find(annotations, name)?.value("value")
}
