//! Name patterns as the JDK's `jfr` takes them, and hints for names that were mistyped.

/// A list of patterns, in which `*` is any run of characters and `?` is one. There are no classes or escapes.
#[derive(Clone, Debug, Default)]
pub(crate) struct Patterns(Vec<String>);

impl Patterns {
    /// Adds the patterns of a list with commas between them.
    pub(crate) fn add(&mut self, list: &str) {
        self.0.extend(items_of(list).map(str::to_owned));
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }

    /// Whether `pattern` matches a type's full name, or the part after its last dot.
    pub(crate) fn matches_type(pattern: &str, name: &str) -> bool {
        Self::matches(pattern, name) || Self::matches(pattern, short(name))
    }

    /// Whether `pattern` matches all of `text`.
    pub(crate) fn matches(pattern: &str, text: &str) -> bool {
        let (mut pattern, mut text) = (pattern.chars(), text.chars());
        // Only the last star is ever tried again, so the time is at most the product of the lengths.
        let mut last_star = None;
        loop {
            let wanted = pattern.next();
            if wanted == Some('*') {
                last_star = Some((pattern.clone(), text.clone()));
                continue;
            }
            match (wanted, text.next()) {
                (None, None) => return true,
                (Some(wanted), Some(found)) if wanted == '?' || wanted == found => {}
                _ => {
                    let Some((after_star, rest)) = &mut last_star else { return false };
                    if rest.next().is_none() {
                        return false;
                    }
                    (pattern, text) = (after_star.clone(), rest.clone());
                }
            }
        }
    }
}

/// The items of a list with commas between them.
pub(crate) fn items_of(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').map(str::trim).filter(|item| !item.is_empty())
}

fn short(name: &str) -> &str {
    name.rsplit_once('.').map_or(name, |(_, short)| short)
}

/// "; did you mean `X`?" with the known name nearest to `typed`, or nothing if none is near.
pub(crate) fn did_you_mean<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let typed = typed.replace(['*', '?'], "").to_lowercase();
    let likeness = |name: &str| {
        let name: String = name.chars().take(200).flat_map(char::to_lowercase).collect();
        let within = if !typed.is_empty() && name.contains(short(&typed)) { 0.5 } else { 0.0 };
        let alike = strsim::normalized_damerau_levenshtein(short(&typed), short(&name));
        alike.max(within + alike / 2.0) + strsim::normalized_damerau_levenshtein(&typed, &name) / 100.0
    };
    let nearest = known
        .into_iter()
        .filter(|name| !name.is_empty())
        .map(|name| (likeness(name), name))
        .max_by(|a, b| a.0.total_cmp(&b.0));
    nearest
        .filter(|&(likeness, _)| likeness >= 0.4)
        .map(|(_, name)| format!("; did you mean `{name}`?"))
        .unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_match_whole_names() {
        for (pattern, text) in [("*", ""), ("a*c", "abcbc"), ("?é*", "xé"), ("*a*a*b", "aaaab"), ("[a]", "[a]")] {
            assert!(Patterns::matches(pattern, text), "{pattern} {text}");
        }
        for (pattern, text) in [("a", "ab"), ("a*c", "abcb"), ("?", ""), ("A", "a"), ("[a]", "a"), ("", "a")] {
            assert!(!Patterns::matches(pattern, text), "{pattern} {text}");
        }
    }

    #[test]
    fn hints_name_the_nearest() {
        let known = ["jdk.CPULoad", "jdk.ThreadCPULoad", "jdk.ExecutionSample"];
        assert_eq!(did_you_mean("cpuload", known), "; did you mean `jdk.CPULoad`?");
        assert_eq!(did_you_mean("Sample", known), "; did you mean `jdk.ExecutionSample`?");
        assert_eq!(did_you_mean("zzzzzz", known), "");
    }
}
