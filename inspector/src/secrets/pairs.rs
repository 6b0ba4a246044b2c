//! The ways in which a text pairs a name with a value.

use std::ops::Range;
use std::sync::LazyLock;

use jfrkit_format_spec::secrets::{Telling, is_among, looks_random};
use regex::Regex;

use super::names::Names;
use super::{Hit, regex};

/// A value is judged by this many bytes, so that a text full of harmless pairs takes linear time.
const JUDGED_BYTES: usize = 256;
/// For the same reason, the end of a value that has spaces is looked for only this far.
const FURTHER_WORDS_BYTES: usize = 4096;
const QUOTES: [&str; 5] = ["\\\"", "\"", "'", "`", "&quot;"];

/// What follows a name that is itself the value of `name` or `key`, up to the value that goes with it.
static SECOND_ATTRIBUTE: LazyLock<Regex> =
    LazyLock::new(|| regex(r#"^(?:\\?["']?,?\s+|\\?["'],)\\?["']?(?i:value)\\?["']?\s*[=:]\s*"#));

/// The start of an option or of another pair, which ends a value that has spaces.
static NEXT_PAIR: LazyLock<Regex> =
    LazyLock::new(|| regex(r#"[,;]?[ \t]+(?:--?[A-Za-z]|["']?[A-Za-z_][A-Za-z0-9_.-]*["']?(?: ?=|: ))|[\r\n]"#));

/// Another pair of a list without spaces.
static NEXT_TIGHT_PAIR: LazyLock<Regex> = LazyLock::new(|| regex(r"[,;&][A-Za-z_][A-Za-z0-9_.-]*=[^=]"));

/// What stands between a name and its value.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Link {
    /// `name=value`
    Equals,
    /// `name = value`, `name => value`, `name: value`
    Spaced,
    /// `name:value`
    Colon,
    /// `--name value`
    Option,
    /// `<name>value</name>`
    Element,
    /// `name 'value'`, `name("value")`, `name is value`, `with name value`
    Phrase,
}

/// A name in a text.
struct Named<'t> {
    before: &'t str,
    name: &'t str,
    /// From the end of the name on.
    after: &'t str,
    link: Link,
    /// From the value on.
    rest: &'t str,
}

/// Adds the values that have a telling name.
pub(super) fn find(names: &Names, text: &str, hits: &mut Vec<Hit>) {
    // Most strings are the names of classes and methods, which have none of these.
    if !text.bytes().any(|byte| b"=:> \t\"'`,".contains(&byte)) {
        return;
    }
    let mut position = 0;
    while let Some(found) = next_name(text, position) {
        position = found.end;
        let (before, mut name) = (&text[..found.start], &text[found]);
        // The dash of an arrow is no part of the name.
        if text[position..].starts_with('>') && !before.ends_with('<') {
            name = name.strip_suffix('-').unwrap_or(name);
        }
        let after = &text[before.len() + name.len()..];
        let Some((link, rest)) = link(before, after) else { continue };
        let named = Named { before, name, after, link, rest };
        let Some(telling) = named.telling(names) else { continue };
        let judged = Named { rest: &rest[..rest.floor_char_boundary(JUDGED_BYTES)], ..named };
        if judged.is_secret(telling) {
            let (start, value) = (text.len() - rest.len(), named.value(telling));
            position = position.max(start + value.end);
            hits.push(Hit::secret(start + value.start..start + value.end, named.label().to_owned()));
        }
    }
}

fn next_name(text: &str, from: usize) -> Option<Range<usize>> {
    let start = from + text.as_bytes()[from..].iter().position(u8::is_ascii_alphabetic)?;
    let name = text.as_bytes()[start..].iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"_.-".contains(byte));
    Some(start..start + name.count())
}

fn is_quoted(text: &str) -> bool {
    QUOTES.iter().any(|quote| text.starts_with(quote))
}

fn after_blanks(text: &str) -> &str {
    text.trim_start_matches([' ', '\t'])
}

fn is_option(before: &str) -> bool {
    before.strip_suffix('-').is_some_and(|rest| {
        let rest = rest.strip_suffix('-').unwrap_or(rest);
        rest.is_empty() || rest.ends_with(|c: char| c.is_whitespace() || "\"'[,".contains(c))
    })
}

/// The link at the start of `after`, and what follows it.
fn link<'t>(before: &str, after: &'t str) -> Option<(Link, &'t str)> {
    let closed = QUOTES.iter().find_map(|quote| after.strip_prefix(quote));
    let unquoted = closed.unwrap_or(after);
    let sign = after_blanks(unquoted.strip_prefix(']').unwrap_or(unquoted));
    let operator = ["=>", "->", ":=", "==", "="].iter().find_map(|operator| sign.strip_prefix(operator));
    if before.ends_with("</") {
        return None;
    }
    if is_in_a_tag(before) || (closed.is_some() && sign.starts_with('>')) {
        let tag_end = after.bytes().take(JUDGED_BYTES).position(|byte| byte == b'>' || byte == b'<')?;
        let content = after[tag_end..].strip_prefix('>').filter(|_| !after[..tag_end].ends_with('/'));
        return content.map(|content| (Link::Element, content));
    }
    if let Some(rest) = operator {
        // In `a= b`, the value is empty and `b` is the next argument.
        let is_tight = after.strip_prefix('=').is_some_and(|tight| tight.len() == rest.len());
        return Some(if is_tight { (Link::Equals, rest) } else { (Link::Spaced, after_blanks(rest)) });
    }
    if let Some(rest) = sign.strip_prefix(':').filter(|rest| !rest.starts_with([':', '/', '\\']) || is_quoted(rest)) {
        let is_tight = closed.is_none() && !rest.starts_with([' ', '\t']);
        return Some((if is_tight { Link::Colon } else { Link::Spaced }, after_blanks(rest)));
    }
    if sign.len() < after.len() || after.starts_with(',') {
        if let Some(found) = SECOND_ATTRIBUTE.find(after) {
            return Some((Link::Spaced, &after[found.end()..]));
        }
        // Arguments that are shown as a list have commas between them.
        let rest = sign.strip_prefix(',').map_or(sign, after_blanks);
        if is_option(before) {
            return (!rest.starts_with('-')).then_some((Link::Option, rest));
        }
        if closed.is_some() {
            let is_call = before.trim_end_matches(['"', '\'', '\\']).ends_with('(') && sign.starts_with(',');
            return (is_call && is_quoted(rest)).then_some((Link::Phrase, rest));
        }
    }
    let phrase = sign.strip_prefix('(').unwrap_or(sign);
    let said = ["is ", "was ", "is: ", "was: "].iter().find_map(|verb| sign.strip_prefix(verb));
    let said = said.or((before.ends_with("with ") && sign.len() < after.len()).then_some(sign));
    (is_quoted(phrase) && closed.is_none()).then_some(phrase).or(said).map(|rest| (Link::Phrase, rest))
}

/// Whether the name is that of an element, with or without a namespace.
fn is_in_a_tag(before: &str) -> bool {
    before.strip_suffix(':').map_or(before, |rest| rest.trim_end_matches(char::is_alphanumeric)).ends_with('<')
}

impl Named<'_> {
    /// The name without the `D` of `-Dname`.
    fn label(&self) -> &str {
        self.name.strip_prefix('D').filter(|_| is_option(self.before)).unwrap_or(self.name)
    }

    fn telling(&self, names: &Names) -> Option<Telling> {
        // In `-DSN`, the D may be part of the name.
        let with_its_d = || names.read(self.name).filter(|_| !self.name.contains(['_', '.']));
        let of_two_words = || {
            let first = self.before.strip_suffix(' ')?.rsplit(|c: char| !c.is_ascii_alphabetic()).next()?;
            let is_kind = self.name.eq_ignore_ascii_case("key") && is_among(first, "api access secret private license");
            names.read(&format!("{first} key")).filter(|_| is_kind)
        };
        let in_a_query = || match self.name {
            _ if !self.before.ends_with(['?', '&', '#']) => None,
            "key" => names.read("apikey"),
            "code" | "ticket" if is_one_time_code(self.rest) => names.read("authcode"),
            _ => None,
        };
        names.read(self.label()).or_else(with_its_d).or_else(of_two_words).or_else(in_a_query)
    }

    fn is_secret(&self, telling: Telling) -> bool {
        let value = &self.rest[self.value(telling)];
        let first_word = value.split_whitespace().next().unwrap_or_default();
        let is_word =
            |text: &str| text.trim_end_matches(|c: char| c.is_ascii_punctuation()).chars().all(char::is_alphabetic);
        let is_meant = match self.link {
            // A colon also follows a file, a host, a user and an artifact.
            Link::Colon => {
                let is_in_a_path = self.before.trim_end_matches('_').ends_with(['/', ':', '@', '\\']);
                let is_windows_option = self.before.ends_with(" /") && telling.is_password;
                let is_port = value.starts_with(|c: char| c.is_ascii_digit()) && !telling.is_password;
                telling.is_last_word && (!is_in_a_path || is_windows_option) && (!is_port || looks_random(value))
            }
            Link::Spaced => telling.is_last_word || !self.name.ends_with("Exception") && !self.name.ends_with("Error"),
            Link::Phrase if is_quoted(self.rest) => {
                telling.is_last_word && (telling.is_password || looks_random(value))
            }
            Link::Phrase => {
                telling.is_last_word && !is_word(first_word) && (telling.is_password || looks_random(value))
            }
            // `List<Token>` is no element.
            Link::Element => self.rest.len() == value.len() || !self.rest.contains('<') || self.is_closed(value),
            Link::Equals | Link::Option => true,
        };
        is_meant
            && telling.hides(value)
            && (is_quoted(self.rest) || telling.is_header_list() || telling.hides(first_word))
    }

    fn is_closed(&self, value: &str) -> bool {
        self.rest
            .split_once(value)
            .is_some_and(|(_, after)| after.trim_start_matches("]]>").trim_start().starts_with("</"))
    }

    /// Whether the quote in front of the name closes right after it, and not after the value.
    fn is_name_quoted(&self, quote: char) -> bool {
        self.after.trim_start_matches('\\').starts_with(quote)
    }

    /// Where the value lies in `rest`.
    fn value(&self, telling: Telling) -> Range<usize> {
        let rest = self.rest;
        if self.link == Link::Element {
            return content(self.before, rest);
        }
        if let Some(quoted) = quoted(rest) {
            return quoted;
        }
        if let Some(bracketed) = bracketed(rest) {
            return bracketed;
        }
        let bare = &rest[..self.end_of_bare_value(telling)];
        // A thread dump starts a line with a thread's name in quotes, and would lose the thread with the closing one.
        let ends_a_word = |&(at, _): &(usize, &str)| bare[at + 1..].chars().next().is_none_or(char::is_whitespace);
        let closing = bare.match_indices('"').find(ends_a_word).filter(|_| is_in_a_leading_quote(self.before));
        0..closing.map_or(bare.len(), |(at, _)| at)
    }

    fn end_of_bare_value(&self, telling: Telling) -> usize {
        let rest = self.rest;
        let opener = self.before.trim_end_matches(' ').chars().next_back();
        let is_tight = !self.before.ends_with(' ');
        let until = |ends: &dyn Fn(char) -> bool| rest.find(ends).unwrap_or(rest.len());
        let word = match opener {
            Some('?' | '&') if is_tight => return until(&|c| c == '&' || c.is_whitespace()),
            Some(quote @ ('"' | '\'')) if is_tight && self.link != Link::Option && !self.is_name_quoted(quote) => {
                return until(&|c| c == quote || c == '\n');
            }
            // A connection string has its passwords as they are, and an address has a query after its session.
            Some(';') if telling.is_password && self.link == Link::Equals => {
                let next_option = |at: usize, c| c == ' ' && rest[at..].starts_with(" -");
                let end = rest.char_indices().find(|&(at, c)| c == ';' || c == '\n' || next_option(at, c));
                return end.map_or(rest.len(), |(at, _)| at);
            }
            Some(';') => until(&|c| ";?".contains(c) || c.is_whitespace()),
            Some(',') if is_tight => until(&|c| c == ',' || c.is_whitespace()),
            _ => until(&char::is_whitespace),
        };
        // An option's value is one argument, whatever punctuation it has.
        let is_listed = self.link == Link::Equals && !is_option(self.before) && !telling.is_header_list();
        if let Some(next) =
            NEXT_TIGHT_PAIR.find(&rest[..word.min(rest.floor_char_boundary(JUDGED_BYTES))]).filter(|_| is_listed)
        {
            return next.start();
        }
        let end = if word > 0 { self.with_further_words(word, telling) } else { 0 };
        without_closers(&rest[..end], self.before).len()
    }

    /// Nothing marks the end of a value that has spaces, so it is taken to run as far as it can.
    fn with_further_words(&self, first_word: usize, telling: Telling) -> usize {
        let rest = &self.rest[..self.rest.floor_char_boundary(first_word + FURTHER_WORDS_BYTES)];
        if !(telling.is_password || telling.is_header_list() || is_scheme(&rest[..first_word])) {
            return first_word;
        }
        let next_pair = NEXT_PAIR.find(rest).map(|found| found.start());
        let end = next_pair.unwrap_or(rest.len()).max(first_word);
        let starts_a_line = self.before.trim_end_matches([' ', '\t']).chars().next_back().is_none_or(|c| c == '\n');
        match self.link {
            Link::Spaced => end,
            // The paths, files and classes after an option are arguments of their own.
            _ if is_option(self.before) && !is_scheme(&rest[..first_word]) => {
                let further = rest[first_word..end].split_inclusive(' ');
                first_word + further.take_while(|word| !word.contains(['/', '\\', '.'])).map(str::len).sum::<usize>()
            }
            Link::Equals if starts_a_line || next_pair.is_some() || is_scheme(&rest[..first_word]) => end,
            Link::Equals => rest[first_word..].find([';', '}', ')', ']']).map_or(first_word, |at| first_word + at),
            _ => first_word,
        }
    }
}

/// Whether `rest` starts with a code from OAuth or single sign-on. A status or a country is shorter, or has no digit.
fn is_one_time_code(rest: &str) -> bool {
    const LEAST_LEN: usize = 12;
    let code = || rest.bytes().take(JUDGED_BYTES).take_while(|byte| *byte != b'&' && !byte.is_ascii_whitespace());
    code().count() >= LEAST_LEN
        && code().any(|byte| byte.is_ascii_digit())
        && code().any(|byte| byte.is_ascii_alphabetic())
}

/// Whether the word ends in an HTTP scheme, after which the credential comes.
fn is_scheme(word: &str) -> bool {
    is_among(word.rsplit(['=', ':']).next().unwrap_or_default(), "bearer basic token digest apikey")
}

/// Whether the line that `before` ends in starts with its only quote.
fn is_in_a_leading_quote(before: &str) -> bool {
    let near = judged_end(before);
    let line = near.rsplit_once('\n').map(|(_, line)| line).or((near.len() == before.len()).then_some(before));
    line.is_some_and(|line| line.rfind('"') == Some(0))
}

/// `value` without the blanks and the punctuation at its end that belong to the list around it.
fn without_closers<'t>(value: &'t str, before: &str) -> &'t str {
    let near = judged_end(before);
    let is_in_a_list = near.contains(['{', '[', '(']);
    let closes =
        |c| [('{', '}'), ('[', ']'), ('(', ')')].iter().any(|&(open, close)| c == close && near.contains(open));
    let value = value.trim_end();
    value.strip_suffix(|c| closes(c) || (is_in_a_list && c == ',')).unwrap_or(value)
}

/// The text of an element.
fn content(before: &str, rest: &str) -> Range<usize> {
    const CDATA: &str = "<![CDATA[";
    if rest.starts_with(CDATA) {
        return CDATA.len()..rest.find("]]>").unwrap_or(rest.len());
    }
    // Without its closing tag, it is an element only if it does not follow a name, as a type's parameter does.
    let follows_a_name = before.strip_suffix('<').is_some_and(|rest| rest.ends_with(char::is_alphanumeric));
    0..rest.find('<').unwrap_or(if follows_a_name { 0 } else { rest.len() })
}

/// Inside the quotes that `rest` starts with. A quote is escaped by a backslash, or doubled as in SQL.
pub(super) fn quoted(rest: &str) -> Option<Range<usize>> {
    // SQL marks some strings with a letter.
    let prefix = usize::from(rest.starts_with("N'") || rest.starts_with("E'"));
    let quote = QUOTES.iter().find(|quote| rest[prefix..].starts_with(**quote))?;
    let start = prefix + quote.len();
    let mut position = start;
    while let Some(at) = rest[position..].find(quote).map(|at| position + at) {
        position = at + quote.len();
        let backslashes = rest[start..at].bytes().rev().take_while(|&byte| byte == b'\\').count();
        if at > start && rest[position..].starts_with(quote) {
            position += quote.len();
        } else if backslashes % 2 == 0 && !(quote.len() > 1 && backslashes > 0) {
            return Some(start..at);
        }
    }
    Some(start..rest.len())
}

/// Inside the brackets that `rest` starts with, if the value ends with them. ODBC doubles a closing brace.
fn bracketed(rest: &str) -> Option<Range<usize>> {
    let (open, close) =
        [(b'{', b'}'), (b'[', b']')].into_iter().find(|&(open, _)| rest.starts_with(char::from(open)))?;
    let (bytes, mut depth) = (rest.as_bytes(), 0_usize);
    for (at, &byte) in bytes.iter().enumerate() {
        depth = (depth + usize::from(byte == open)).saturating_sub(usize::from(byte == close));
        let ends_here = bytes.get(at + 1).is_none_or(|next| b" \t\r\n;,&\"')".contains(next));
        if byte == close && depth == 0 && ends_here {
            return Some(1..at);
        }
        // Spring writes `{noop}password`.
        if byte == close && depth == 0 && bytes[at - 1] != close && bytes.get(at + 1) != Some(&close) {
            return None;
        }
    }
    Some(0..rest.len())
}

fn judged_end(text: &str) -> &str {
    &text[text.floor_char_boundary(text.len().saturating_sub(JUDGED_BYTES))..]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::pattern::Patterns;

    /// Each text has its secrets between « and ».
    fn check(marked_texts: &[&str]) {
        for marked in marked_texts {
            let (mut text, mut hits) = (marked.replace(['«', '»'], ""), Vec::new());
            find(&Names::new(&Patterns::default()), &text, &mut hits);
            for hit in hits.iter().rev() {
                text.insert(hit.range.end, '»');
                text.insert(hit.range.start, '«');
            }
            assert_eq!(&text, marked);
        }
    }

    #[test]
    fn options_and_addresses() {
        check(&[
            "-Xmx1g -Dpass=«a;b&c» -Dx=1 -Dapi.token=\"«d e»\"",
            "app --verbose --password «one» --token --port 80 -storepass «two»",
            "-Durl=jdbc:pg://h/db?user=a&password=«one»&ssl=true",
            "jdbc:sqlserver://h;password=«one two»;encrypt=true",
            "Driver=x;PWD={«a;b}}c»};UID=sa",
            "-javaagent:a.jar=port=1,apiKey=«one»,x=y",
            "sh -c 'TOKEN=«one two»' next",
            "java -Dpassword=«one two» com.example.Main",
            "java -Dpassword= -jar a.jar",
            "/app;jsessionid=«A1»?page=2",
            "/callback?code=«4%2F0AX4XfWh-2kq»&state=1 /items?code=DE&a=1 /error?code=INVALID_REQUEST",
            "-Ddb.password=[REDACTED] -DTERM_SESSION_ID=w0t0p0:6A1F",
            "[app, --token, «one», --port, 80]",
            "-Dotlp.headers=«a=b,Authorization=Bearer c» -Dx=1",
        ]);
    }

    #[test]
    fn data_formats_and_messages() {
        check(&[
            r#"{"user": "a", "clientSecret": "«o\"ne»", "pin": «1234»}"#,
            r#"-Djson={\"password\":\"«one»\"}"#,
            r#"{"name":"DB_PASSWORD","value":"«one»"}"#,
            "db:\n  password: «one two»\n  user: a",
            "password:«one» and more",
            "{:password => «one», user => a}",
            "Map(token -> «one», user -> a)",
            "Login{user=a, password=«one two»}",
            "password=«one two»",
            "\"job password=«one two»\" #20 prio=5\n\"db /a?token=«t\"wo»\" #21 prio=5",
            "<a:Password type='t'>«one»</a:Password><token><![CDATA[«t<o»]]></token>",
            r#"<property name="db.password" value="«one»"/><entry key="secret">«two»</entry>"#,
            "ALTER ROLE a WITH PASSWORD '«it''s»' LOGIN",
            "setPassword(\"«one»\"); put(\"secret\", \"«two»\"); the password is «hunter2»",
            "api key: «one»",
            "refused with password «hunter2» today; net use /password:«one»",
            "password=«one»,user=a",
            "curl -H \"X-Api-Key: «one»\" host",
            "password=«{noop}one»",
        ]);
    }

    #[test]
    fn code_and_prose_stay() {
        check(&[
            "\"auth\" #1 prio=5 key=7 Basic information",
            "at a.TokenStore.get(TokenStore.java:25) a.BadTokenException: expired",
            "http://auth:8080/ auth-service:8080 org.a:oauth:1.2 /etc/secrets:/opt Token::new //__token__:a@host",
            "Unexpected token 'else'; the password is wrong; log in with password authentication",
            "List<Token> tokens, Map<Secret> all",
            "-Dauth.enabled=true Main --max-tokens 4096 --token-dir /var/run where password = ? and a = 1",
        ]);
    }

    #[test]
    fn a_long_text_of_pairs_takes_linear_time() {
        for (piece, secrets) in [("(password=x y", 1), ("token_type={", 0), (";pwd=x", 1), ("<token ", 0)] {
            let mut hits = Vec::new();
            find(&Names::new(&Patterns::default()), &piece.repeat(5_000), &mut hits);
            assert_eq!(hits.len().min(1), secrets, "{piece}");
        }
    }
}
