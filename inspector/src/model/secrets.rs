//! Looks for secrets where a JVM copies them into its recording.

use std::collections::BTreeSet;

use crate::error::Result;
use crate::jvm::events::JVM;
use crate::jvm::types::modern_name;
use crate::secrets::names_of_secrets;
use crate::select::{Analysis, Input, Part};

/// Each event with the fields that make up one of its texts, as in `key=value`.
const TEXTS: [(&str, &[&str]); 5] = [
    ("jdk.InitialEnvironmentVariable", &["key", "value"]),
    ("jdk.InitialSystemProperty", &["key", "value"]),
    (JVM, &["jvmArguments"]),
    (JVM, &["javaArguments"]),
    ("jdk.SystemProcess", &["commandLine"]),
];

/// Gives what the secrets are called, and never their values.
pub(crate) struct FindSecrets;

impl Analysis for FindSecrets {
    type Piece = BTreeSet<String>;
    /// Each chunk repeats the texts of the one before.
    type Total = BTreeSet<String>;
    type Output = Vec<String>;

    fn read(&self, part: &Part<'_>) -> Result<BTreeSet<String>> {
        let mut texts = BTreeSet::new();
        for event in part.unfiltered_events(|ty| TEXTS.iter().any(|it| it.0 == modern_name(ty))) {
            for (_, fields) in TEXTS.iter().filter(|it| it.0 == modern_name(event.ty())) {
                texts.insert(Vec::from_iter(fields.iter().filter_map(|&field| event.get(field)?.as_str())).join("="));
            }
        }
        Ok(texts)
    }

    fn merge(&self, total: &mut BTreeSet<String>, later: BTreeSet<String>) {
        total.extend(later);
    }

    fn finish(&self, texts: BTreeSet<String>, _: &Input) -> Vec<String> {
        names_of_secrets(texts.iter().map(String::as_str))
    }
}
