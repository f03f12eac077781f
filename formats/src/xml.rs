//! What the readers and writers of XML share.

use braid_schema::{Diagnostic, Limit};
use quick_xml::events::Event;
use roxmltree::{Document, Error, Node, ParsingOptions};

/// roxmltree compares each attribute of an element with every other.
const MAX_ATTRIBUTES: usize = 1000;
/// It also copies all the namespaces in scope to each element that declares one.
const MAX_NAMESPACES: usize = 256;
/// A tree takes some 70 bytes for each node and attribute, however short they are in the text. Real files spend more
/// than these many bytes on each, and a large file that does not is refused.
const LEAST_TAG_BYTES: usize = 12;
const LEAST_ATTRIBUTE_BYTES: usize = 8;
const LARGE_BYTES: usize = 48 << 20;

/// Parses a document. A DOCTYPE is accepted unless it declares entities, and nothing outside the text is ever loaded.
pub(crate) fn parse(text: &str) -> Result<Document<'_>, Diagnostic> {
    parse_within(text, Limit::XmlDepth.ceiling())
}

/// [`parse`] for a file that arrives. One that is stored may have come in under a higher limit.
pub(crate) fn admit(text: &str) -> Result<Document<'_>, Diagnostic> {
    parse_within(text, Limit::XmlDepth.get())
}

/// The depth keeps every recursion over a document safe.
fn parse_within(text: &str, most: usize) -> Result<Document<'_>, Diagnostic> {
    if is_unusual(text) {
        check_tags(text, most)?;
    }
    let options = ParsingOptions { allow_dtd: !text.contains("<!ENTITY"), ..ParsingOptions::default() };
    let document = Document::parse_with_options(text, options).map_err(|error| malformed(text, &error))?;
    let mut depths = Vec::new();
    for node in document.descendants() {
        let depth = node.parent().map_or(0, |parent| depths[parent.id().get_usize()] + 1);
        if depth > most && node.is_element() {
            return Err(too_deep().at_line(Lines::of(text).line(node)));
        }
        depths.push(depth);
    }
    Ok(document)
}

/// A quick look that spares most files the pass of [`check_tags`].
fn is_unusual(text: &str) -> bool {
    let count = |text: &str, sign| text.bytes().filter(|byte| *byte == sign).count();
    let is_wide = |piece: &str| piece.len() > 4 * MAX_ATTRIBUTES && count(piece, b'=') > MAX_ATTRIBUTES;
    let may_be_dense = text.len() > LARGE_BYTES / LEAST_TAG_BYTES;
    text.split('<').any(is_wide)
        || may_be_dense && weight(count(text, b'<'), count(text, b'=')) > text.len().max(LARGE_BYTES)
        || text.matches("xmlns").nth(MAX_NAMESPACES).is_some()
}

fn weight(tags: usize, attributes: usize) -> usize {
    tags * LEAST_TAG_BYTES + attributes * LEAST_ATTRIBUTE_BYTES
}

/// Refuses, without building a tree, what would cost far more than its size. Faults are left to the parser.
fn check_tags(text: &str, most: usize) -> Result<(), Diagnostic> {
    let mut reader = quick_xml::Reader::from_str(text);
    // For each open element, the namespaces in scope.
    let (mut open, mut tags, mut all_attributes) = (Vec::new(), 0, 0);
    let too_many = |what: String| Diagnostic::error("LIMIT_EXCEEDED", what);
    let fault = loop {
        let (tag, opens) = match reader.read_event() {
            Ok(Event::Start(tag)) => (Some(tag), true),
            Ok(Event::Empty(tag)) => (Some(tag), false),
            Ok(Event::End(_)) => {
                open.pop();
                (None, false)
            }
            Ok(Event::Text(_) | Event::GeneralRef(_)) => continue,
            Ok(Event::Eof) | Err(_) => return Ok(()),
            Ok(_) => (None, false),
        };
        tags += 1;
        if weight(tags, all_attributes) > text.len().max(LARGE_BYTES) {
            break too_many("the XML holds too many tags and attributes for its size to be read safely".into());
        }
        let Some(tag) = tag else { continue };
        let (mut attributes, mut namespaces) = (0, open.last().copied().unwrap_or(0));
        for attribute in tag.attributes().with_checks(false).take(MAX_ATTRIBUTES + 1).flatten() {
            attributes += 1;
            namespaces += usize::from(attribute.key.as_namespace_binding().is_some());
        }
        if open.len() == most {
            break too_deep();
        } else if attributes > MAX_ATTRIBUTES {
            break too_many(format!("an XML element has more than {MAX_ATTRIBUTES} attributes"));
        } else if namespaces > MAX_NAMESPACES {
            break too_many(format!("an XML element has more than {MAX_NAMESPACES} namespaces in scope"));
        }
        all_attributes += attributes;
        open.extend(opens.then_some(namespaces));
    };
    let read = text.bytes().take(reader.buffer_position() as usize);
    Err(fault.at_line(read.filter(|byte| *byte == b'\n').count() as u32 + 1))
}

fn too_deep() -> Diagnostic {
    Limit::XmlDepth.exceeded("the XML nests more than", "deep")
}

fn malformed(text: &str, error: &Error) -> Diagnostic {
    match error {
        Error::DtdDetected => {
            Diagnostic::error("UNSUPPORTED", "the XML declares entities, which Braid does not expand")
        }
        Error::UnclosedRootNode | Error::UnexpectedEndOfStream => Diagnostic::error(
            "MALFORMED_XML",
            "the XML ends before its elements are closed, so the file may be cut short",
        )
        .at_line(u32::try_from(text.lines().count()).ok()),
        _ => {
            Diagnostic::error("MALFORMED_XML", format!("the XML is not well formed: {error}")).at_line(error.pos().row)
        }
    }
}

/// The direct children with this local name.
pub(crate) fn children<'a, 'x>(node: Node<'a, 'x>, name: &str) -> impl Iterator<Item = Node<'a, 'x>> {
    node.children().filter(move |child| child.is_element() && child.tag_name().name() == name)
}

pub(crate) fn child<'a, 'x>(node: Node<'a, 'x>, name: &str) -> Option<Node<'a, 'x>> {
    children(node, name).next()
}

/// The text of a direct child, which is empty if there is none.
pub(crate) fn child_text<'a>(node: Node<'a, '_>, name: &str) -> &'a str {
    child(node, name).and_then(|child| child.text()).unwrap_or_default()
}

/// XML 1.0 has no way to write the other characters, not even escaped.
pub(crate) fn can_hold(character: char) -> bool {
    matches!(character, '\t' | '\n' | '\r' | ' '..='\u{fffd}' | '\u{10000}'..)
}

/// A text with the replacement character for each that XML cannot hold.
pub(crate) fn legal(text: &str) -> String {
    text.replace(|it| !can_hold(it), "\u{fffd}")
}

/// Finds lines by offset. roxmltree's own lookup scans from the start each time.
pub(crate) struct Lines(Vec<usize>);

impl Lines {
    pub(crate) fn of(text: &str) -> Self {
        Self(text.match_indices('\n').map(|(offset, _)| offset).collect())
    }

    /// Counted from 1.
    pub(crate) fn line(&self, node: Node<'_, '_>) -> u32 {
        self.0.partition_point(|&end| end < node.range().start) as u32 + 1
    }
}
