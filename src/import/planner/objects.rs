//! The JSON objects in any text, whole or broken, in time linear in its length.
//!
//! serde_json parses from each `{"` that no earlier attempt has covered. A broken object keeps what was
//! read of it, so nothing inside needs parsing again.

use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use std::fmt;

/// A JSON value. Unlike serde_json's own, it keeps keys that occur twice and survives an error.
#[derive(Debug, Default, PartialEq)]
pub enum Node {
    /// The parser failed here.
    #[default]
    Unread,
    Null,
    Flag(bool),
    Number(f64),
    Text(String),
    List(Vec<Node>),
    Object(Object),
}

#[derive(Debug, Default, PartialEq)]
pub struct Object {
    pub fields: Vec<(String, Node)>,
    /// Whether its closing brace was reached.
    pub is_whole: bool,
}

impl Object {
    /// Every value under this key.
    pub fn all(&self, key: &str) -> impl Iterator<Item = &Node> {
        self.fields.iter().filter(move |(name, _)| name == key).map(|(_, value)| value)
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.all(key).last()
    }

    pub fn text(&self, key: &str) -> Option<&str> {
        self.get(key)?.as_text()
    }
}

impl Node {
    pub fn as_text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    /// What it is, in words that quote none of it.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Unread | Self::Null => "null",
            Self::Flag(_) => "a boolean",
            Self::Number(_) => "a number",
            Self::Text(_) => "a string",
            Self::List(_) => "a list",
            Self::Object(_) => "an object",
        }
    }
}

/// An object that lies in no other.
pub struct Outermost {
    pub object: Object,
    /// Why it is not whole.
    pub error: Option<serde_json::Error>,
    /// Whether it broke at a `...` or a `<name>`, as the description of a format does.
    pub is_template: bool,
}

pub fn outermost(text: &str) -> impl Iterator<Item = Outermost> {
    let bytes = text.as_bytes();
    let opens = move |&at: &usize| {
        bytes[at] == b'{' && bytes[at + 1..].iter().find(|byte| !byte.is_ascii_whitespace()) == Some(&b'"')
    };
    let mut from = 0;
    std::iter::from_fn(move || {
        let start = (from..bytes.len()).find(opens)?;
        let (mut parser, mut node) = (serde_json::Deserializer::from_str(&text[start..]), Node::Unread);
        let error = Fill(&mut node).deserialize(&mut parser).err();
        from = start + parser.into_iter::<IgnoredAny>().byte_offset();
        let rest = &bytes[from..];
        let is_template = ["...", "…", "<"].iter().any(|gap| rest.starts_with(gap.as_bytes()));
        if error.is_some() {
            // A stray quote before an object makes its `{` the end of a string, and the parser fails just
            // after. So only the last opening needs another try, and no byte is parsed over and over.
            from = (start + 1..from).rev().find(opens).unwrap_or(from);
        }
        let Node::Object(object) = node else { unreachable!("it starts with a brace") };
        Some(Outermost { object, error, is_template })
    })
}

/// Reads a value into a place that outlives a failure.
struct Fill<'a>(&'a mut Node);

impl Fill<'_> {
    fn with<E>(self, node: Node) -> Result<(), E> {
        *self.0 = node;
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for Fill<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Fill<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("any JSON")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        self.with(Node::Null)
    }

    fn visit_bool<E>(self, flag: bool) -> Result<(), E> {
        self.with(Node::Flag(flag))
    }

    fn visit_i64<E>(self, number: i64) -> Result<(), E> {
        self.with(Node::Number(number as f64))
    }

    fn visit_u64<E>(self, number: u64) -> Result<(), E> {
        self.with(Node::Number(number as f64))
    }

    fn visit_f64<E>(self, number: f64) -> Result<(), E> {
        self.with(Node::Number(number))
    }

    fn visit_str<E>(self, text: &str) -> Result<(), E> {
        self.with(Node::Text(text.to_owned()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<(), A::Error> {
        let mut items = Vec::new();
        let ended = loop {
            let mut item = Node::Unread;
            let read = access.next_element_seed(Fill(&mut item));
            if item != Node::Unread {
                items.push(item);
            }
            if !matches!(read, Ok(Some(()))) {
                break read.map(drop);
            }
        };
        self.with(Node::List(items)).and(ended)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<(), A::Error> {
        let mut fields = Vec::new();
        let mut read_all = || {
            while let Some(key) = access.next_key()? {
                let mut value = Node::Unread;
                let read = access.next_value_seed(Fill(&mut value));
                fields.push((key, value));
                read?;
            }
            Ok(())
        };
        let ended = read_all();
        self.with(Node::Object(Object { fields, is_whole: ended.is_ok() })).and(ended)
    }
}
