//! YAML, and so JSON, to a tree of [`Node`]s.

use std::collections::HashMap;
use std::sync::Arc;

use granit_parser::{Event, Marker, Parser, ScalarStyle, ScanError, Span};

use super::LoadError;
use super::node::{Node, Place, Shape, Source, Style};

/// Aliases can multiply a small file into a vast or very deep tree.
const MAX_WEIGHT: usize = 8 << 20;
const NODE_WEIGHT: usize = 64;
const MAX_DEPTH: usize = 128;

/// Copying from a web page leaves these behind. YAML takes them for letters, so a path would match nothing.
const INVISIBLE: [char; 3] = ['\u{a0}', '\u{200b}', '\u{202f}'];
const INVISIBLE_MESSAGE: &str =
    "there is a non-breaking or zero-width space here; retype it, or quote the value to keep it";

/// `None` if the text holds no value.
pub fn parse_file(name: String, text: String) -> Result<Option<Node>, LoadError> {
    let range = 0..text.len();
    parse(&Place { source: Arc::new(Source { name, text }), range })
}

/// Parses the text at `place`.
pub fn parse(place: &Place) -> Result<Option<Node>, LoadError> {
    let mut builder = Builder { place, open: Vec::new(), anchors: HashMap::new(), weight: 0, root: None };
    for event in Parser::new_from_str(&place.source.text[place.range.clone()]) {
        let (event, span) = event.map_err(|error| builder.explain(&error))?;
        builder.take(event, span)?;
    }
    Ok(builder.root.filter(|root| !root.is_null()))
}

struct Builder<'a> {
    place: &'a Place,
    open: Vec<Collection>,
    anchors: HashMap<usize, Built>,
    weight: usize,
    root: Option<Node>,
}

struct Collection {
    place: Place,
    anchor: usize,
    children: Vec<Node>,
    weight: usize,
    height: usize,
}

#[derive(Clone)]
struct Built {
    node: Node,
    weight: usize,
    height: usize,
}

impl Builder<'_> {
    fn locate(&self, span: Span) -> Place {
        let text = &self.place.source.text;
        let offset =
            |marker: Marker| text.floor_char_boundary(self.place.range.start + marker.byte_offset().unwrap_or(0));
        Place { source: self.place.source.clone(), range: offset(span.start)..offset(span.end).max(offset(span.start)) }
    }

    fn explain(&self, error: &ScanError) -> LoadError {
        let place = self.locate(Span::empty(*error.marker()));
        // The parser notices a wrong space only further on.
        let before = &place.source.text[self.place.range.start..place.range.start];
        match before.rfind(INVISIBLE).map(|at| self.place.range.start + at) {
            Some(at) => LoadError::at(&Place { range: at..at, ..place }, INVISIBLE_MESSAGE),
            None => LoadError::at(&place, format!("this is not valid YAML: {}", error.info())),
        }
    }

    fn take(&mut self, event: Event, span: Span) -> Result<(), LoadError> {
        let place = self.locate(span);
        match event {
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                // Unquoted, `!done` is a tag, and the expression would silently lose its start.
                if tag.as_ref().is_some_and(|tag| !tag.is_yaml_core_schema()) {
                    return Err(LoadError::at(&place, "YAML reads a leading `!` as a tag")
                        .help("put the whole value in quotes"));
                }
                let is_plain = matches!(style, ScalarStyle::Plain { .. })
                    && !tag.is_some_and(|tag| tag.is_yaml_core_schema_tag("str"));
                let text = if matches!(style, ScalarStyle::Plain { implicit: true, .. }) {
                    String::new()
                } else {
                    value.into_owned()
                };
                if is_plain && text.contains(INVISIBLE) {
                    return Err(LoadError::at(&place, INVISIBLE_MESSAGE));
                }
                if is_plain && self.open.is_empty() && text.starts_with("//") {
                    return Err(LoadError::at(&place, "`//` starts no comment in YAML or JSON").help("use `#`"));
                }
                let weight = NODE_WEIGHT + text.len();
                self.weight += weight;
                let shape = Shape::Scalar(text, if is_plain { Style::Plain } else { Style::Quoted });
                self.add(Built { node: Node { place, shape }, weight, height: 0 }, anchor_id)
            }
            Event::SequenceStart { anchor_id, .. } | Event::MappingStart { anchor_id, .. } => {
                self.open.push(Collection {
                    place,
                    anchor: anchor_id,
                    children: Vec::new(),
                    weight: NODE_WEIGHT,
                    height: 1,
                });
                Ok(())
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                let Collection { place, anchor, children, weight, height } =
                    self.open.pop().expect("the parser pairs starts and ends");
                let shape = if matches!(event, Event::MappingEnd { .. }) {
                    Shape::Map(entries(children)?)
                } else {
                    Shape::List(children)
                };
                self.add(Built { node: Node { place, shape }, weight, height }, anchor)
            }
            Event::Alias { anchor_id, .. } => {
                let built = self
                    .anchors
                    .get(&anchor_id)
                    .ok_or_else(|| LoadError::at(&place, "an alias cannot stand inside its own anchor"))?;
                self.weight += built.weight;
                self.add(built.clone(), 0)
            }
            _ => Ok(()),
        }
    }

    fn add(&mut self, built: Built, anchor: usize) -> Result<(), LoadError> {
        if anchor != 0 {
            self.weight += built.weight;
            self.anchors.insert(anchor, built.clone());
        }
        if self.weight > MAX_WEIGHT || built.height > MAX_DEPTH {
            return Err(built
                .node
                .error("the manifest is too large or too deeply nested, once its aliases are expanded"));
        }
        match (self.open.last_mut(), &self.root) {
            (Some(parent), _) => {
                (parent.weight, parent.height) = (parent.weight + built.weight, parent.height.max(built.height + 1));
                parent.children.push(built.node);
            }
            (None, Some(_)) if built.node.is_null() => {}
            (None, Some(_)) => return Err(built.node.error("a manifest is one YAML document, and this is a second")),
            (None, None) => self.root = Some(built.node),
        }
        Ok(())
    }
}

/// Pairs keys with values, and applies `<<` merges.
fn entries(children: Vec<Node>) -> Result<Vec<(Node, Node)>, LoadError> {
    let mut children = children.into_iter();
    let pairs = std::iter::from_fn(|| children.next().zip(children.next()));
    let (merges, mut entries): (Vec<_>, Vec<_>) =
        pairs.partition(|(key, _)| matches!(&key.shape, Shape::Scalar(text, Style::Plain) if text == "<<"));
    for merged in merges.iter().flat_map(|(_, value)| value.items()) {
        for entry in merged.entries()? {
            if entries.iter().all(|(key, _)| key.as_text() != entry.0.as_text()) {
                entries.push(entry.clone());
            }
        }
    }
    Ok(entries)
}
