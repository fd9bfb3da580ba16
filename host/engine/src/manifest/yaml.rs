//! YAML, and so JSON, to a tree of [`Node`]s.

use std::collections::HashMap;

use granit_parser::{Event, Marker, Parser, ScalarStyle, ScanError};

use super::environment;
use super::node::{Content, Node, Style};
use crate::diagnostic::{Code, Diagnostic, Span};

/// Aliases can multiply a small file into a vast or very deep tree.
const MAX_WEIGHT: usize = 8 << 20;
const NODE_WEIGHT: usize = 64;
const MAX_DEPTH: usize = 128;

/// Copying from a web page leaves these behind. YAML takes them for letters, so a path would match nothing.
const INVISIBLE: [char; 3] = ['\u{a0}', '\u{200b}', '\u{202f}'];
const INVISIBLE_MESSAGE: &str =
    "there is a non-breaking or zero-width space here; retype it, or quote the value to keep it";

/// `None` if the text holds no value.
pub fn parse(whole: &Span) -> Result<Option<Node>, Diagnostic> {
    let mut builder = Builder { whole, open: Vec::new(), anchors: HashMap::new(), weight: 0, end: 0, root: None };
    for event in Parser::new_from_str(whole.text()) {
        let (event, marks) = event.map_err(|error| builder.explain(&error))?;
        builder.take(event, marks)?;
    }
    Ok(builder.root.filter(|root| !root.is_null()))
}

fn syntax_error(span: &Span, message: impl ToString) -> Diagnostic {
    Diagnostic::new(Code::Syntax, message).at(span)
}

struct Builder<'a> {
    whole: &'a Span,
    open: Vec<Collection>,
    anchors: HashMap<usize, Built>,
    weight: usize,
    /// Where the last token ended. A collection without brackets ends there, before any comment.
    end: usize,
    root: Option<Node>,
}

struct Collection {
    span: Span,
    is_map: bool,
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
    fn locate(&self, marks: granit_parser::Span) -> Span {
        let text = &self.whole.source.text;
        let offset =
            |marker: Marker| text.floor_char_boundary(self.whole.range.start + marker.byte_offset().unwrap_or(0));
        self.whole.with_range(offset(marks.start)..offset(marks.end).max(offset(marks.start)))
    }

    fn explain(&self, error: &ScanError) -> Diagnostic {
        let span = self.locate(granit_parser::Span::empty(*error.marker()));
        // The parser notices a wrong space only further on.
        let before = &span.source.text[self.whole.range.start..span.range.start];
        match before.rfind(INVISIBLE).map(|at| self.whole.range.start + at) {
            Some(at) => syntax_error(&span.with_range(at..at), INVISIBLE_MESSAGE),
            None => syntax_error(&span, format!("this is not valid YAML: {}", error.info())),
        }
    }

    fn take(&mut self, event: Event, marks: granit_parser::Span) -> Result<(), Diagnostic> {
        let mut span = self.locate(marks);
        let is_token =
            matches!(event, Event::Scalar { .. } | Event::Alias { .. }) || span.text().starts_with([']', '}']);
        if matches!(event, Event::Scalar { style: ScalarStyle::Plain { implicit: true, .. }, .. }) {
            // A value that is left out is just past its colon. The parser puts it at the next token.
            let after = span.source.text[self.end..].trim_start_matches(' ').strip_prefix(':');
            self.end = after.map_or(self.end, |after| span.source.text.len() - after.len());
            span =
                span.with_range(if after.is_some() { self.end..self.end } else { span.range.start..span.range.start });
        } else if is_token && !span.text().trim_ascii_end().is_empty() {
            let len = if span.text().starts_with([']', '}']) { 1 } else { span.text().trim_ascii_end().len() };
            self.end = span.range.start + len;
        }
        match event {
            Event::Scalar { value, anchor_id, tag: Some(tag), .. } if tag.to_string() == environment::TAG => {
                let bad_name = || syntax_error(&span, "`!env` takes the name of a variable: letters, digits and `_`");
                let content = environment::reference(&value).ok_or_else(bad_name)?;
                let start = span.source.text[..span.range.start].rfind(environment::TAG).unwrap_or(span.range.start);
                let node = Node { span: Some(span.with_range(start..span.range.end)), content };
                self.weight += NODE_WEIGHT;
                self.add(Built { node, weight: NODE_WEIGHT, height: 0 }, anchor_id)
            }
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                // Unquoted, `!done` is a tag, and the expression would silently lose its start.
                if tag.as_ref().is_some_and(|tag| !tag.is_yaml_core_schema()) {
                    return Err(
                        syntax_error(&span, "YAML reads a leading `!` as a tag").help("put the whole value in quotes")
                    );
                }
                let is_plain = matches!(style, ScalarStyle::Plain { .. })
                    && !tag.is_some_and(|tag| tag.is_yaml_core_schema_tag("str"));
                let text = if matches!(style, ScalarStyle::Plain { implicit: true, .. }) {
                    String::new()
                } else {
                    value.into_owned()
                };
                if is_plain && text.contains(INVISIBLE) {
                    return Err(syntax_error(&span, INVISIBLE_MESSAGE));
                }
                if is_plain && self.open.is_empty() && text.starts_with("//") {
                    return Err(syntax_error(&span, "`//` starts no comment in YAML or JSON").help("use `#`"));
                }
                let weight = NODE_WEIGHT + text.len();
                self.weight += weight;
                let content = Content::Scalar(text, if is_plain { Style::Plain } else { Style::Quoted });
                self.add(Built { node: Node { span: Some(span), content }, weight, height: 0 }, anchor_id)
            }
            Event::SequenceStart { anchor_id, .. } | Event::MappingStart { anchor_id, .. } => {
                let is_map = matches!(event, Event::MappingStart { .. });
                let is_under_key = self.open.last().is_some_and(|outer| outer.is_map);
                let span = if !is_map && is_under_key { from_its_dash(span) } else { span };
                self.open.push(Collection {
                    span,
                    is_map,
                    anchor: anchor_id,
                    children: Vec::new(),
                    weight: NODE_WEIGHT,
                    height: 1,
                });
                Ok(())
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                let Collection { span, is_map, anchor, children, weight, height } =
                    self.open.pop().expect("the parser pairs starts and ends");
                let span = span.with_range(span.range.start..self.end.max(span.range.start));
                let content = if is_map { Content::Map(entries(children)?) } else { Content::List(children) };
                self.add(Built { node: Node { span: Some(span), content }, weight, height }, anchor)
            }
            Event::Alias { anchor_id, .. } => {
                let built = self
                    .anchors
                    .get(&anchor_id)
                    .ok_or_else(|| syntax_error(&span, "an alias cannot stand inside its own anchor"))?;
                self.weight += built.weight;
                self.add(Built { node: Node { span: Some(span), ..built.node.clone() }, ..*built }, 0)
            }
            _ => Ok(()),
        }
    }

    fn add(&mut self, built: Built, anchor: usize) -> Result<(), Diagnostic> {
        if anchor != 0 {
            self.weight += built.weight;
            self.anchors.insert(anchor, built.clone());
        }
        if self.weight > MAX_WEIGHT || built.height > MAX_DEPTH {
            return Err(built.node.error(
                Code::TooLarge,
                "the manifest is too large or too deeply nested, once its aliases are expanded",
            ));
        }
        match (self.open.last_mut(), &self.root) {
            (Some(parent), _) => {
                (parent.weight, parent.height) = (parent.weight + built.weight, parent.height.max(built.height + 1));
                parent.children.push(built.node);
            }
            (None, Some(_)) if built.node.is_null() => {}
            (None, Some(_)) => {
                return Err(built.node.error(Code::Syntax, "a manifest is one YAML document, and this is a second"));
            }
            (None, None) => self.root = Some(built.node),
        }
        Ok(())
    }
}

/// The parser starts a list that is not indented under its key only after its first dash.
fn from_its_dash(list: Span) -> Span {
    let (before, line) = list.source.text[..list.range.start].rsplit_once('\n').unwrap_or_default();
    let dash = line.find('-').filter(|&at| line[..at].trim().is_empty());
    list.with_range(dash.map_or(list.range.start, |at| before.len() + 1 + at)..list.range.end)
}

/// Pairs keys with values, and applies `<<` merges.
fn entries(children: Vec<Node>) -> Result<Vec<(Node, Node)>, Diagnostic> {
    let mut children = children.into_iter();
    let pairs = std::iter::from_fn(|| children.next().zip(children.next()));
    let (merges, mut entries): (Vec<_>, Vec<_>) =
        pairs.partition(|(key, _)| matches!(&key.content, Content::Scalar(text, Style::Plain) if text == "<<"));
    for merged in merges.iter().flat_map(|(_, value)| value.items()) {
        for entry in merged.entries()? {
            if entries.iter().all(|(key, _)| key.as_text() != entry.0.as_text()) {
                entries.push(entry.clone());
            }
        }
    }
    Ok(entries)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spans(node: &Node) -> Vec<&str> {
        let children: Vec<_> = match &node.content {
            Content::Scalar(..) | Content::Env { .. } => return Vec::new(),
            Content::List(items) => items.iter().collect(),
            Content::Map(entries) => entries.iter().map(|(_, value)| value).collect(),
        };
        [node.span().unwrap().text()].into_iter().chain(children.into_iter().flat_map(spans)).collect()
    }

    #[test]
    fn a_collection_spans_all_of_its_text_and_no_more() {
        let text = "a:\n  - b: &x 'é'  # one\n    c: *x\n\n  # two\n  - [1, {d: 2} ]  # three\ne: []\n\n";
        let root = parse(&Span::whole("p.yaml", text)).unwrap().unwrap();
        let list = "- b: &x 'é'  # one\n    c: *x\n\n  # two\n  - [1, {d: 2} ]";
        assert_eq!(
            spans(&root),
            [text.trim_end(), list, "b: &x 'é'  # one\n    c: *x", "[1, {d: 2} ]", "{d: 2}", "[]"]
        );
    }
}
