//! The connections that a file declares. A flow holds only those that its steps use, as the namespaces of its tables.

use braid_schema::{Format, SourceFile};
use roxmltree::Node;

use crate::xml;

/// Whether files of a format declare connections beside their steps.
pub fn are_declared_in(format: Format) -> bool {
    matches!(format, Format::Kettle | Format::Ssis)
}

/// Each by its name, with whether anything else in the file refers to it, or may through a variable.
pub fn declared(file: &SourceFile) -> Vec<(String, bool)> {
    let Some(Ok(document)) = are_declared_in(file.format).then(|| xml::parse(&file.text)) else { return Vec::new() };
    let declarations = declarations(document.root_element());
    if declarations.is_empty() {
        return Vec::new();
    }
    let (mut rest, mut is_chosen_at_run_time) = (String::new(), false);
    let mut pending = vec![document.root_element()];
    while let Some(node) = pending.pop() {
        let texts = node.attributes().map(|it| it.value()).chain(node.text().filter(|_| node.is_text()));
        texts.map(str::trim).filter(|text| !text.is_empty()).for_each(|text| rest.extend([text, "\n"]));
        is_chosen_at_run_time |= node.has_tag_name("connection") && node.text().is_some_and(|it| it.contains("${"));
        pending.extend(node.children().filter(|child| declarations.iter().all(|(own, _)| own != child)));
    }
    let rest = rest.to_lowercase();
    let with_use = |(_, names): &(Node<'_, '_>, Vec<&str>)| {
        (names[0].to_owned(), is_chosen_at_run_time || names.iter().any(|name| rest.contains(&name.to_lowercase())))
    };
    declarations.iter().map(with_use).collect()
}

/// Each with its name, and then any identifier by which steps may refer to it.
fn declarations<'a>(root: Node<'a, 'a>) -> Vec<(Node<'a, 'a>, Vec<&'a str>)> {
    let kettle = xml::children(root, "connection").map(|node| (node, vec![xml::child_text(node, "name").trim()]));
    let ssis = xml::children(root, "ConnectionManagers").flat_map(|list| xml::children(list, "ConnectionManager"));
    let ssis = ssis.map(|node| {
        let value = |name: &&str| node.attributes().find(|it| it.name() == *name).map(|it| it.value());
        (node, ["ObjectName", "DTSID"].iter().map_while(value).collect())
    });
    kettle.chain(ssis).filter(|(_, names)| names.first().is_some_and(|name| !name.is_empty())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(format: Format, text: &str, expected: &[(&str, bool)]) {
        let found = declared(&SourceFile { path: "a".to_owned(), format, dialect: None, text: text.to_owned() });
        assert_eq!(found.iter().map(|(name, is_used)| (name.as_str(), *is_used)).collect::<Vec<_>>(), expected);
    }

    #[test]
    fn a_connection_is_used_by_a_step_a_script_or_a_variable() {
        let file = |step| {
            let declared = ["Old", "R&amp;D"].map(|name| format!("<connection><name>{name}</name></connection>"));
            format!("<transformation>{}<step>{step}</step></transformation>", declared.concat())
        };
        check(Format::Kettle, &file("<connection>r&amp;d</connection>"), &[("Old", false), ("R&D", true)]);
        check(Format::Kettle, &file("<script>fireToDB('Old', sql)</script>"), &[("Old", true), ("R&D", false)]);
        check(Format::Kettle, &file("<connection>${db}</connection>"), &[("Old", true), ("R&D", true)]);
    }

    #[test]
    fn a_package_refers_to_a_connection_by_its_identifier() {
        let package = r#"<D:Executable xmlns:D="d"><D:ConnectionManagers>
            <D:ConnectionManager D:ObjectName="Sales" D:DTSID="{1A}"/><D:ConnectionManager D:ObjectName="Old" D:DTSID="{2B}"/>
            </D:ConnectionManagers><Task Connection="{1a}"/></D:Executable>"#;
        check(Format::Ssis, package, &[("Sales", true), ("Old", false)]);
    }
}
