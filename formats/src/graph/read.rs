//! The lines of a GRAPH file.

use braid_schema::{Diagnostic, Flow};

use super::{MAX_GRAPHS, malformed};

/// The most edges in one graph.
const MAX_EDGES: usize = 200_000;

/// One graph's part of the file, not yet parsed.
pub(super) struct Section<'a> {
    pub name: &'a str,
    /// That of its `t` line.
    pub line: u32,
    body: &'a str,
}

#[derive(Default)]
pub(super) struct Graph<'a> {
    pub vertices: Vec<Vertex<'a>>,
    pub links: Vec<Link<'a>>,
}

pub(super) struct Vertex<'a> {
    pub id: &'a str,
    pub label: &'a str,
    pub line: u32,
}

pub(super) struct Link<'a> {
    pub from: &'a str,
    pub to: &'a str,
    pub label: &'a str,
    pub line: u32,
}

/// Whether a text starts as a GRAPH file does.
pub(crate) fn opens_a_graph(text: &str) -> bool {
    text.lines().find(|line| !is_blank(line)).and_then(heading).is_some()
}

pub(super) fn split(text: &str) -> Result<Vec<Section<'_>>, Diagnostic> {
    let mut sections: Vec<Section<'_>> = Vec::new();
    let (mut start, mut end) = (0, 0);
    for (content, line) in text.split_inclusive('\n').zip(1..) {
        end += content.len();
        if let Some(name) = heading(content) {
            if sections.len() == MAX_GRAPHS {
                return Err(Diagnostic::error("LIMIT_EXCEEDED", format!("the file has more than {MAX_GRAPHS} graphs")));
            }
            sections.push(Section { name, line, body: "" });
            start = end;
        } else if let Some(section) = sections.last_mut() {
            section.body = &text[start..end];
        } else if !is_blank(content) {
            return Err(malformed("a graph must open with a line `t # NAME`").at_line(line));
        }
    }
    // Some tools end a file with this line.
    sections.pop_if(|last| last.name == "-1" && last.body.lines().all(is_blank));
    Ok(sections)
}

pub(super) fn parse<'a>(section: &Section<'a>) -> Result<Graph<'a>, Diagnostic> {
    let mut graph = Graph::default();
    for (content, line) in section.body.lines().zip(section.line + 1..).filter(|(content, _)| !is_blank(content)) {
        let (record, rest) = first_word(content);
        let (id, rest) = first_word(rest);
        match record {
            _ if rest.is_empty() => return Err(unknown_line(line)),
            "v" | "V" => graph.vertices.push(Vertex { id, label: rest, line }),
            "e" | "E" => {
                let (to, label) = first_word(rest);
                graph.links.push(Link { from: id, to, label, line });
            }
            _ => return Err(unknown_line(line)),
        }
        Flow::check_size(graph.vertices.len(), "vertices").map_err(|it| it.at_line(section.line))?;
        if graph.links.len() > MAX_EDGES {
            let message = format!("the graph has more than {MAX_EDGES} edges");
            return Err(Diagnostic::error("LIMIT_EXCEEDED", message).at_line(section.line));
        }
    }
    Ok(graph)
}

fn unknown_line(line: u32) -> Diagnostic {
    malformed("the line is none of `t # NAME`, `v ID LABEL` and `e FROM TO LABEL`").at_line(line)
}

/// The name in a line `t # NAME`.
fn heading(line: &str) -> Option<&str> {
    let (record, rest) = first_word(line);
    rest.strip_prefix('#').filter(|_| record.eq_ignore_ascii_case("t")).map(str::trim)
}

fn is_blank(line: &str) -> bool {
    let line = line.trim_start();
    line.is_empty() || line.starts_with('#')
}

fn first_word(text: &str) -> (&str, &str) {
    let text = text.trim();
    text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
}
