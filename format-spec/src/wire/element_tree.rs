//! The stored form of metadata: a string table, then a tree of elements with attributes.
//!
//! A JVM's has some 7,000 elements, and reading them is most of the cost of a small file. So they are kept in flat lists.

use std::ops::Range;
use std::sync::Arc;

use nom::bytes::complete::take;
use nom::multi::count;
use nom::number::complete::u8 as byte;
use nom::{IResult, Parser};

use super::{string_tag, varint};

/// Real trees are five deep: root, metadata, class, field, annotation.
const MAX_DEPTH: usize = 16;

/// Strings are given by their index in the table.
struct Node {
    name: u32,
    attributes: Range<u32>,
    /// The node after this one's descendants, which follow it.
    end: u32,
}

pub(super) struct Tree {
    strings: Vec<Arc<str>>,
    nodes: Vec<Node>,
    attributes: Vec<[u32; 2]>,
}

impl Tree {
    /// The error is the cause, in words.
    pub(super) fn parse(body: &[u8]) -> Result<Self, &'static str> {
        let parse = || {
            if u32::try_from(body.len()).is_err() {
                return fail("it is larger than 4 GiB");
            }
            let (input, len) = length(body)?;
            let (input, strings) = count(string, len).parse(input)?;
            let mut tree = Self { strings, nodes: Vec::new(), attributes: Vec::new() };
            Ok((tree.add_element(input, 0)?.0, tree))
        };
        parse().map(|(_, tree)| tree).map_err(|error| match error {
            nom::Err::Error(Fault(cause)) | nom::Err::Failure(Fault(cause)) => cause,
            nom::Err::Incomplete(_) => "it ends too early",
        })
    }

    fn add_element<'a>(&mut self, input: &'a [u8], depth: usize) -> Parsed<'a, ()> {
        if depth > MAX_DEPTH {
            return fail("its elements are nested more than 16 deep");
        }
        let strings = self.strings.len() as u64;
        let text = |input| match number(input)? {
            (input, index) if index < strings => Ok((input, index as u32)),
            _ => fail("a string index is out of range"),
        };
        let (mut input, (name, attributes)) = (text, length).parse(input)?;
        let (index, first) = (self.nodes.len(), self.attributes.len() as u32);
        for _ in 0..attributes {
            let pair;
            (input, pair) = (text, text).parse(input)?;
            self.attributes.push(pair.into());
        }
        self.nodes.push(Node { name, attributes: first..self.attributes.len() as u32, end: 0 });
        let (mut input, children) = length(input)?;
        for _ in 0..children {
            input = self.add_element(input, depth + 1)?.0;
        }
        self.nodes[index].end = self.nodes.len() as u32;
        Ok((input, ()))
    }

    pub(super) fn root(&self) -> Element<'_> {
        Element { tree: self, index: 0 }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Element<'t> {
    tree: &'t Tree,
    index: u32,
}

impl<'t> Element<'t> {
    fn node(self) -> &'t Node {
        &self.tree.nodes[self.index as usize]
    }

    pub(super) fn name(self) -> &'t str {
        &self.tree.strings[self.node().name as usize]
    }

    pub(super) fn attributes(self) -> impl Iterator<Item = [&'t Arc<str>; 2]> {
        let Range { start, end } = self.node().attributes;
        self.tree.attributes[start as usize..end as usize]
            .iter()
            .map(|pair| pair.map(|it| &self.tree.strings[it as usize]))
    }

    #[inline]
    pub(super) fn get(self, key: &str) -> Option<&'t Arc<str>> {
        self.attributes().find(|[name, _]| &***name == key).map(|[_, value]| value)
    }

    pub(super) fn children(self) -> impl Iterator<Item = Self> {
        let child = move |index| (index < self.node().end).then_some(Self { index, ..self });
        std::iter::successors(child(self.index + 1), move |before| child(before.node().end))
    }

    #[inline]
    pub(super) fn named(self, name: &'static str) -> impl Iterator<Item = Self> {
        self.children().filter(move |child| child.name() == name)
    }
}

struct Fault(&'static str);

impl nom::error::ParseError<&[u8]> for Fault {
    fn from_error_kind(_: &[u8], _: nom::error::ErrorKind) -> Self {
        Self("it ends too early")
    }

    fn append(_: &[u8], _: nom::error::ErrorKind, other: Self) -> Self {
        other
    }
}

type Parsed<'a, T> = IResult<&'a [u8], T, Fault>;

fn fail<'a, T>(cause: &'static str) -> Parsed<'a, T> {
    Err(nom::Err::Failure(Fault(cause)))
}

#[inline]
fn number(input: &[u8]) -> Parsed<'_, u64> {
    varint::read(input).map_or(fail("it ends too early"), |(value, len)| Ok((&input[len..], value)))
}

/// A count of items that each take a byte or more.
#[inline]
fn length(input: &[u8]) -> Parsed<'_, usize> {
    let (input, len) = number(input)?;
    if len > input.len() as u64 { fail("a count is larger than the record") } else { Ok((input, len as usize)) }
}

fn string(input: &[u8]) -> Parsed<'_, Arc<str>> {
    let (input, tag) = byte(input)?;
    if matches!(tag, string_tag::NULL | string_tag::EMPTY) {
        return Ok((input, "".into()));
    }
    let (input, len) = length(input)?;
    match tag {
        string_tag::UTF8 => take(len).map(|bytes| String::from_utf8_lossy(bytes).into()).parse(input),
        string_tag::UTF16 if input[..len].is_ascii() => {
            take(len).map(|bytes| String::from_utf8_lossy(bytes).into()).parse(input)
        }
        string_tag::UTF16 => {
            count(number.map(|unit| unit as u16), len).map(|units| String::from_utf16_lossy(&units).into()).parse(input)
        }
        string_tag::LATIN1 => {
            take(len).map(|bytes: &[u8]| bytes.iter().map(|&b| char::from(b)).collect::<String>().into()).parse(input)
        }
        _ => fail("a string has an unknown encoding"),
    }
}
