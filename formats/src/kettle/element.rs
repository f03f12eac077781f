//! An XML element, read as both tools read it: tags in any case, and an absent one as an empty one.

use std::collections::BTreeMap;

use roxmltree::Node;

/// A path is tags joined by `/`. Paths joined by `|` are the spellings of one setting in different versions.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Element<'a>(Option<Node<'a, 'a>>);

impl<'a> Element<'a> {
    pub fn new(node: Node<'a, 'a>) -> Self {
        Self(Some(node))
    }

    pub fn node(self) -> Option<Node<'a, 'a>> {
        self.0
    }

    pub fn tag(self) -> &'a str {
        self.0.map_or("", |node| node.tag_name().name())
    }

    /// Its own text. Spaces count, in names too.
    pub fn own_text(self) -> &'a str {
        self.0.and_then(|node| node.text()).unwrap_or_default()
    }

    pub fn children(self) -> impl Iterator<Item = Element<'a>> {
        self.0.into_iter().flat_map(|node| node.children()).filter(Node::is_element).map(Self::new)
    }

    /// The elements without children below it, each with its path, as in `fields/field[2]/name`. Its own children with
    /// the tags in `left_out`, which are in lower case, are passed over.
    pub fn leaves(self, left_out: &[&str]) -> Vec<(String, Element<'a>)> {
        let own = self.children().filter(|child| !left_out.contains(&child.tag().to_lowercase().as_str()));
        let (mut leaves, mut pending) = (Vec::new(), vec![(String::new(), own.collect::<Vec<_>>())]);
        while let Some((prefix, elements)) = pending.pop() {
            let mut counts = BTreeMap::new();
            for element in elements {
                let count = *counts.entry(element.tag()).and_modify(|count| *count += 1).or_insert(1);
                let number = if count == 1 { String::new() } else { format!("[{count}]") };
                let path = format!("{prefix}{}{number}", element.tag());
                let children: Vec<_> = element.children().collect();
                if children.is_empty() { leaves.push((path, element)) } else { pending.push((path + "/", children)) }
            }
        }
        leaves
    }

    /// The elements at the first of the paths that has any.
    pub fn all(self, paths: &str) -> Vec<Element<'a>> {
        let follow = |path: &str| {
            path.split('/').fold(vec![self], |parents, tag| {
                let children = parents.into_iter().flat_map(Self::children);
                children.filter(|child| child.tag().eq_ignore_ascii_case(tag)).collect()
            })
        };
        paths.split('|').map(follow).find(|found| !found.is_empty()).unwrap_or_default()
    }

    pub fn at(self, paths: &str) -> Element<'a> {
        self.all(paths).first().copied().unwrap_or_default()
    }

    /// The text at the first of the paths that has any.
    pub fn text(self, paths: &str) -> &'a str {
        paths.split('|').map(|path| self.at(path).own_text()).find(|text| !text.is_empty()).unwrap_or_default()
    }

    /// The texts of a list, without the empty ones.
    pub fn texts(self, paths: &str) -> Vec<&'a str> {
        self.all(paths).into_iter().map(Self::own_text).filter(|text| !text.is_empty()).collect()
    }

    /// A keyword, in lower case.
    pub fn word(self, paths: &str) -> String {
        self.text(paths).trim().to_lowercase()
    }

    pub fn flag(self, paths: &str) -> bool {
        self.flag_or(paths, false)
    }

    pub fn flag_or(self, paths: &str, default: bool) -> bool {
        match self.word(paths).as_str() {
            "" => default,
            word => matches!(word, "y" | "yes" | "t" | "true"),
        }
    }

    /// A text that counts only if its flag is set.
    pub fn text_if(self, flag: &str, paths: &str) -> &'a str {
        if self.flag(flag) { self.text(paths) } else { "" }
    }
}
