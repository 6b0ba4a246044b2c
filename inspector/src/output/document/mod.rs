//! A report for people, before any format's markup. Names from a recording stay text in every format.

mod html;
mod junit;
mod markdown;
mod selected;
mod text;

pub(crate) use self::html::markup;
pub(crate) use self::junit::{TestCase, TestResult};

/// Words of ours, and names from a recording between them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Phrase(Vec<Span>);

#[derive(Clone, Debug)]
enum Span {
    Words(String),
    Name(String),
    /// A name that leads, on a page, to this fragment of its URL.
    Link(String, String),
    /// One word of ours that a page colours by its class, such as a verdict.
    Badge(&'static str, String),
}

impl Phrase {
    pub(crate) fn words(mut self, words: impl Into<String>) -> Self {
        self.0.push(Span::Words(words.into()));
        self
    }

    pub(crate) fn name(mut self, name: impl Into<String>) -> Self {
        self.0.push(Span::Name(name.into()));
        self
    }

    pub(crate) fn link(mut self, name: impl Into<String>, fragment: String) -> Self {
        self.0.push(Span::Link(name.into(), fragment));
        self
    }

    pub(crate) fn badge(mut self, class: &'static str, word: impl Into<String>) -> Self {
        self.0.push(Span::Badge(class, word.into()));
        self
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl<Words: Into<String>> From<Words> for Phrase {
    fn from(words: Words) -> Self {
        Self::default().words(words)
    }
}

/// A line of a list, with the lines that belong under it.
#[derive(Clone, Debug)]
pub(crate) struct Item {
    text: Phrase,
    details: Vec<Item>,
}

impl Item {
    pub(crate) fn new(text: impl Into<Phrase>) -> Self {
        Self { text: text.into(), details: Vec::new() }
    }

    pub(crate) fn with(mut self, details: impl IntoIterator<Item = Self>) -> Self {
        self.details.extend(details);
        self
    }

    /// Makes a link of each name that `fragment_of` has a fragment for.
    pub(crate) fn linking(mut self, fragment_of: &impl Fn(&str) -> Option<String>) -> Self {
        for span in &mut self.text.0 {
            if let Span::Name(name) = span
                && let Some(fragment) = fragment_of(name)
            {
                *span = Span::Link(std::mem::take(name), fragment);
            }
        }
        Self { details: self.details.into_iter().map(|item| item.linking(fragment_of)).collect(), ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Align {
    Words,
    Numbers,
}

#[derive(Clone, Debug)]
pub(crate) struct Grid {
    pub(crate) columns: Vec<(&'static str, Align)>,
    pub(crate) rows: Vec<Vec<Phrase>>,
}

#[derive(Clone, Debug)]
enum Block {
    Title(Phrase),
    Heading(Phrase),
    Sentence(Phrase),
    List(Vec<Item>),
    Grid(Grid),
    /// A table that is closed at first, where the format can do that.
    FoldedTable(&'static str, Grid),
    /// An empty line, in text alone. The other formats space their blocks themselves.
    Gap,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Document(Vec<Block>);

impl Document {
    fn add(&mut self, block: Block) -> &mut Self {
        self.0.push(block);
        self
    }

    pub(crate) fn title(&mut self, title: impl Into<Phrase>) -> &mut Self {
        self.add(Block::Title(title.into()))
    }

    pub(crate) fn heading(&mut self, heading: impl Into<Phrase>) -> &mut Self {
        self.add(Block::Heading(heading.into()))
    }

    pub(crate) fn sentence(&mut self, sentence: impl Into<Phrase>) -> &mut Self {
        self.add(Block::Sentence(sentence.into()))
    }

    pub(crate) fn list(&mut self, items: impl IntoIterator<Item = Item>) -> &mut Self {
        self.add(Block::List(items.into_iter().collect()))
    }

    pub(crate) fn table(&mut self, table: Grid) -> &mut Self {
        self.add(Block::Grid(table))
    }

    pub(crate) fn folded_table(&mut self, title: &'static str, table: Grid) -> &mut Self {
        self.add(Block::FoldedTable(title, table))
    }

    pub(crate) fn gap(&mut self) -> &mut Self {
        self.add(Block::Gap)
    }

    /// A list of sentences under a heading, or nothing if there are none.
    pub(crate) fn notes(&mut self, heading: &'static str, notes: &[String]) -> &mut Self {
        if notes.is_empty() { self } else { self.gap().heading(heading).list(notes.iter().map(Item::new)) }
    }
}
