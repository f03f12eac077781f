//! Writes XML in which any text stays text.

use std::fmt::Display;

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesEnd, BytesStart, BytesText, Event};

use crate::xml::legal;

pub(super) type Attributes<'a> = [(&'a str, &'a dyn Display)];

/// An attribute whose value is empty is left out.
pub(super) struct Markup(Writer<Vec<u8>>);

impl Markup {
    pub(super) fn document(root: &str, attributes: &Attributes<'_>, content: impl FnOnce(&mut Self)) -> String {
        let mut markup = Self(Writer::new_with_indent(Vec::new(), ' ', 2));
        markup.write(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)));
        markup.element(root, attributes, content);
        String::from_utf8(markup.0.into_inner()).expect("only strings were written") + "\n"
    }

    pub(super) fn element(&mut self, name: &str, attributes: &Attributes<'_>, content: impl FnOnce(&mut Self)) {
        self.write(Event::Start(tag(name, attributes)));
        content(self);
        self.write(Event::End(BytesEnd::new(name)));
    }

    pub(super) fn empty(&mut self, name: &str, attributes: &Attributes<'_>) {
        self.write(Event::Empty(tag(name, attributes)));
    }

    /// Writes nothing if there is no text.
    pub(super) fn text(&mut self, name: &str, attributes: &Attributes<'_>, text: &str) {
        if !text.is_empty() {
            self.element(name, attributes, |markup| markup.write(Event::Text(BytesText::new(&legal(text)))));
        }
    }

    fn write(&mut self, event: Event<'_>) {
        self.0.write_event(event).expect("a vector takes any write");
    }
}

fn tag<'a>(name: &'a str, attributes: &Attributes<'_>) -> BytesStart<'a> {
    let mut tag = BytesStart::new(name);
    for (key, value) in attributes {
        let value = legal(&value.to_string());
        if !value.is_empty() {
            tag.push_attribute((*key, &*value));
        }
    }
    tag
}
