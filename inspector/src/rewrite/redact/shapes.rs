//! What secrets look like, and what they are called.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::text::pattern::Patterns;

/// A name that has one of these in it, punctuation aside.
const PARTS: [&str; 15] = [
    "password",
    "passwd",
    "passphrase",
    "storepass",
    "keypass",
    "secret",
    "token",
    "credential",
    "apikey",
    "accesskey",
    "privatekey",
    "authorization",
    "jaasconfig",
    "connectionstring",
    "webhook",
];
/// A name that has one of these as a word.
const WORDS: [&str; 12] = ["pass", "pwd", "pw", "pat", "auth", "creds", "cookie", "dsn", "jwt", "salt", "sig", "pin"];

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the built-in patterns are valid")
}

/// Each alternative has one group, which is the secret.
static SELF_EVIDENT: LazyLock<Regex> = LazyLock::new(|| {
    regex(concat!(
        r"://[^\s/:@]*:([^\s/]+)@",
        r"|://([A-Za-z0-9_-]{20,})@",
        r"|jdbc:oracle:[a-z]+:[^\s/@]+/([^\s]+)@",
        r"|(?-u:\b)(?:Bearer|bearer|Basic) +([A-Za-z0-9._~+/-]{16,}=*)",
        r"|(?i-u:authorization|cookie|x-api-key|x-auth-token): *([^\r\n\x22']+)",
        r"|(?:^|\s)(?:-u|--user)[ =][^\s:]+:([^\s]+)",
        r"|(-----BEGIN [A-Z ]*PRIVATE KEY-----(?s:.*?)(?:-----END [A-Z ]*PRIVATE KEY-----|$))",
        r"|(?-u:\b)((?:AKIA|ASIA)[A-Z0-9]{16}|AIza[A-Za-z0-9_-]{35}|gh[pousr]_[A-Za-z0-9]{30,}",
        r"|(?:github_pat_|glpat-|xox[abprs]-|[sr]k_live_|sk-proj-|sk-ant-|npm_)[A-Za-z0-9_-]{20,}",
        r"|eyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]*)",
    ))
});

/// A name that a value follows: `name=`, `"name":` or `--name `.
static NAMED: LazyLock<Regex> =
    LazyLock::new(|| regex(r#"[A-Za-z][A-Za-z0-9_.-]*(?:=| = |\\?["'] *: *)|(?:^|\s)--?[A-Za-z][A-Za-z0-9_.-]* +"#));

pub(super) struct Shapes {
    /// The user's own names for secrets.
    names: Patterns,
}

impl Shapes {
    pub(super) fn new(names: Patterns) -> Self {
        Self { names }
    }

    pub(super) fn is_secret(&self, name: &str) -> bool {
        if self.names.iter().any(|pattern| Patterns::matches(&pattern.to_lowercase(), &name.to_lowercase())) {
            return true;
        }
        let words = words(name);
        let joined = words.concat();
        // The working directory, in every shell's environment.
        name != "PWD"
            && (PARTS.iter().any(|part| joined.contains(part))
                || words.iter().any(|word| WORDS.contains(&word.as_str()))
                || matches!(&words[..], [_, .., last] if last == "key" || last == "keys" || last == "signature"))
    }

    /// Adds the ranges of the secrets that `text` shows by itself.
    pub(super) fn find(&self, text: &str, ranges: &mut Vec<Range<usize>>) {
        if SELF_EVIDENT.is_match(text) {
            let groups = SELF_EVIDENT.captures_iter(text).filter_map(|found| found.iter().skip(1).flatten().next());
            ranges.extend(groups.map(|group| group.range()));
        }
        let mut position = 0;
        while let Some(found) = NAMED.find_at(text, position) {
            let is_option = found.as_str().ends_with(' ') && !found.as_str().contains(['=', ':']);
            // The space after an option is also the one before the next.
            position = found.end() - usize::from(is_option);
            let name = found.as_str().trim_matches(|c: char| !c.is_ascii_alphanumeric());
            let before = text[..found.start()].chars().next_back();
            let property = name.strip_prefix('D').filter(|_| before == Some('-'));
            let rest = &text[found.end()..];
            if (self.is_secret(name) || property.is_some_and(|name| self.is_secret(name)))
                && !(is_option && rest.starts_with('-'))
            {
                let value = value_in(rest, before);
                position = position.max(found.end() + value.end);
                ranges.push(found.end() + value.start..found.end() + value.end);
            }
        }
    }
}

/// The value at the start of `rest`. What came `before` its name says what kind of list it is in.
fn value_in(rest: &str, before: Option<char>) -> Range<usize> {
    if let Some(quote) = ["\"", "'", "\\\""].into_iter().find(|quote| rest.starts_with(quote)) {
        let mut ends = rest.match_indices(quote).skip(1).map(|(at, _)| at);
        return quote.len()..ends.find(|&at| !rest[..at].ends_with('\\')).unwrap_or(rest.len());
    }
    let ends_value = |c: char| match before {
        Some('?' | '&') => c == '&' || c.is_whitespace(),
        Some(separator @ (';' | ',')) => c == separator || c.is_whitespace(),
        Some('"' | '\'') => matches!(c, '"' | '\'' | '}' | '\n'),
        _ => c.is_whitespace(),
    };
    0..rest.find(ends_value).unwrap_or(rest.len())
}

/// The words of `DB_PASS`, `db.pass` or `dbPass`, in lower case.
fn words(name: &str) -> Vec<String> {
    let (mut words, mut previous) = (Vec::<String>::new(), ' ');
    for c in name.chars() {
        if c.is_alphabetic() {
            match words
                .last_mut()
                .filter(|_| previous.is_alphabetic() && !(previous.is_lowercase() && c.is_uppercase()))
            {
                Some(word) => word.extend(c.to_lowercase()),
                None => words.push(c.to_lowercase().collect()),
            }
        }
        previous = c;
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_judged_by_their_words() {
        let shapes = Shapes::new(Patterns::default());
        for name in ["DB_PASS", "PGPASSWORD", "MYSQL_PWD", "stripe.apiKey", "ssl.keyStorePassword", "SIGNING_KEY"] {
            assert!(shapes.is_secret(name), "{name}");
        }
        for name in ["PWD", "OLDPWD", "PATH", "key", "author", "ssl.keyStore", "bypass", "java.class.path", "KEYMAP"] {
            assert!(!shapes.is_secret(name), "{name}");
        }
    }

    #[test]
    fn secrets_are_found_whole() {
        let cases: [(&str, &[&str]); 13] = [
            ("-Xmx1g -Dpass=a;b&c -Dx=1 -Dapi.token=\"d e\"", &["a;b&c", "d e"]),
            ("app --verbose --password one --token --port 80 -storepass two", &["one", "two"]),
            ("-Durl=jdbc:pg://h/db?user=a&password=one&ssl=true", &["one"]),
            ("jdbc:sqlserver://h;password=one;encrypt=true", &["one"]),
            ("amqp://guest:p@ss@host/vhost and http://host:80/a@b", &["p@ss"]),
            ("jdbc:oracle:thin:scott/tiger@host:1521", &["tiger"]),
            ("-javaagent:a.jar=port=1,apiKey=one,x=y", &["one"]),
            (r#"{"user": "a", "clientSecret": "o\"ne", "pin": 1234}"#, &[r#"o\"ne"#, "1234"]),
            (r#"-Djson={\"password\":\"one\"}"#, &["one"]),
            ("curl -u me:one -H 'Authorization: Token two' x", &["one", "Token two"]),
            ("sh -c 'TOKEN=one two' next", &["one two"]),
            ("id AKIAABCDEFGHIJKLMNOP é", &["AKIAABCDEFGHIJKLMNOP"]),
            ("\"main\" #1 prio=5 key=7 Basic information", &[]),
        ];
        for (text, secrets) in cases {
            let mut ranges = Vec::new();
            Shapes::new(Patterns::default()).find(text, &mut ranges);
            assert_eq!(ranges.into_iter().map(|range| &text[range]).collect::<Vec<_>>(), secrets, "{text}");
        }
    }
}
