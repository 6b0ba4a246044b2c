//! Conditions on events, such as `status >= 500 or duration > 1 s`.

use std::fmt;

use foldhash::HashMap;
use jfrkit_decoder::{Event, Schema, Type};

use super::comparison::{Comparison, Operator};
use super::names::Names;
use super::reader::{Reader, Token};
use super::select::Select;
use crate::error::{Error, Result};

/// Comparisons of which at least one must hold.
#[derive(Clone, Debug)]
pub(crate) struct Condition {
    pub(crate) any_of: Vec<Comparison>,
}

#[derive(Clone, Copy, PartialEq)]
enum Joint {
    And,
    Or,
}

impl Condition {
    pub(crate) fn new(field: &str, operator: Operator, value: &str) -> Self {
        Self { any_of: vec![Comparison::new(field, operator, value)] }
    }

    /// The conditions of `a`, `a or b` or `a and b`, which must all hold.
    pub(crate) fn all_in(text: &str) -> Result<Vec<Self>> {
        let (pieces, joints) = split(text);
        let wrong = |cause: &str| Err(Error::new(format!("the condition `{text}` {cause}")));
        if joints.contains(&Joint::And) && joints.contains(&Joint::Or) {
            return wrong("has both `and` and `or`; split it at `and` into separate conditions, which must all hold");
        }
        if !joints.is_empty() && !pieces.iter().all(|piece| piece.contains(Operator::SIGNS)) {
            return wrong(
                "joins several, and one lacks its field; write `route = /a or route = /b`, or quote the value if it is \
                 all text",
            );
        }
        if pieces.iter().any(|piece| piece.starts_with('(')) {
            return wrong("has parentheses; leave them out, and give each group as a condition of its own");
        }
        let comparisons = pieces.into_iter().map(str::parse).collect::<Result<Vec<_>>>()?;
        Ok(match joints.first() {
            Some(Joint::And) => comparisons.into_iter().map(|only| Self { any_of: vec![only] }).collect(),
            _ => vec![Self { any_of: comparisons }],
        })
    }

    /// The comparisons of all `conditions`.
    pub(crate) fn comparisons(conditions: &[Self]) -> impl Iterator<Item = &Comparison> {
        conditions.iter().flat_map(|condition| &condition.any_of)
    }

    /// ` where a and (b or c)`, or nothing.
    pub(crate) fn spell_all(conditions: &[Self]) -> String {
        let spelled = conditions.iter().enumerate().map(|(at, condition)| {
            let word = if at == 0 { "where" } else { "and" };
            match conditions.len() > 1 && condition.any_of.len() > 1 {
                true => format!(" {word} ({condition})"),
                false => format!(" {word} {condition}"),
            }
        });
        spelled.collect()
    }
}

/// Splits at each `and` and `or` that is not in quotes.
fn split(text: &str) -> (Vec<&str>, Vec<Joint>) {
    let (mut pieces, mut joints, mut start, mut quote) = (Vec::new(), Vec::new(), 0, None);
    for (at, c) in text.char_indices() {
        match (quote, c) {
            (None, '"' | '\'') => quote = Some(c),
            (Some(open), _) if open == c => quote = None,
            (None, _) if at >= start => {
                let Some((joint, length)) = joint_at(&text[at..]) else { continue };
                pieces.push(text[start..at].trim());
                joints.push(joint);
                start = at + length;
            }
            _ => {}
        }
    }
    pieces.push(text[start..].trim());
    (pieces, joints)
}

/// The joint that `text` starts with, and its length. A word needs a space before it.
fn joint_at(text: &str) -> Option<(Joint, usize)> {
    let word = text.strip_prefix(char::is_whitespace).and_then(|rest| rest.split(char::is_whitespace).next());
    [(Joint::And, "and", "&&"), (Joint::Or, "or", "||")].into_iter().find_map(|(joint, name, sign)| {
        let as_word = word.filter(|word| word.eq_ignore_ascii_case(name)).and_then(|word| text.find(word));
        as_word.map(|at| at + name.len()).or(text.starts_with(sign).then_some(sign.len())).map(|length| (joint, length))
    })
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Vec::from_iter(self.any_of.iter().map(ToString::to_string)).join(" or "))
    }
}

/// Conditions that are bound to one event type of one chunk.
pub(crate) struct Tests<'q, 'c>(Vec<Vec<Test<'q, 'c>>>);

impl<'q, 'c> Tests<'q, 'c> {
    pub(crate) fn new(conditions: &'q [Condition], schema: &Schema, ty: &Type) -> Self {
        let test = |comparison: &'q Comparison| Test {
            comparison,
            reader: Reader::new(Select::Named(&comparison.field), schema, ty),
            verdicts: HashMap::default(),
        };
        Self(conditions.iter().map(|condition| condition.any_of.iter().map(test).collect()).collect())
    }

    #[inline(always)]
    pub(crate) fn accept(&mut self, event: Event<'c>, names: &mut Names) -> bool {
        self.0.is_empty() || self.all_accept(event, names)
    }

    fn all_accept(&mut self, event: Event<'c>, names: &mut Names) -> bool {
        self.0.iter_mut().all(|any_of| any_of.iter_mut().any(|test| test.accepts(event, names)))
    }
}

struct Test<'q, 'c> {
    comparison: &'q Comparison,
    reader: Reader<'q>,
    verdicts: HashMap<Token<'c>, bool>,
}

impl<'c> Test<'_, 'c> {
    const VERDICTS_KEPT: usize = 1 << 17;

    #[inline]
    fn accepts(&mut self, event: Event<'c>, names: &mut Names) -> bool {
        let value = self.reader.value(event, names);
        let token = Token::of(&value).filter(|token| matches!(token, Token::Constant(_) | Token::Ascii(_)));
        if let Some(&verdict) = token.and_then(|token| self.verdicts.get(&token)) {
            return verdict;
        }
        let verdict = self.comparison.accepts(&self.reader.resolve(value, event, names));
        if let Some(token) = token.filter(|_| self.verdicts.len() < Self::VERDICTS_KEPT) {
            self.verdicts.insert(token, verdict);
        }
        verdict
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn joints_split_outside_quotes() {
        for (typed, understood) in [
            ("a=1 OR b>2", " where a = 1 or b > 2"),
            ("a=1||b>2 || c!=x", " where a = 1 or b > 2 or c != x"),
            ("a = 1\u{a0}and b = 'x or y'&&c=2", " where a = 1 and b = x or y and c = 2"),
            ("order = sand orb", " where order = sand orb"),
            (r#"a = "it's or not""#, " where a = it's or not"),
        ] {
            assert_eq!(Condition::spell_all(&Condition::all_in(typed).unwrap()), understood);
        }
        for (typed, cause) in [
            ("a = 1 or 2", "lacks its field"),
            ("a = 1 or", "lacks its field"),
            ("a = 1 and b = 2 or c = 3", "both"),
            ("(a = 1 or b = 2)", "parentheses"),
        ] {
            assert!(Condition::all_in(typed).unwrap_err().to_string().contains(cause), "{typed}");
        }
    }
}
