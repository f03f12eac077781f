//! Finds the way through a request's document.

use async_graphql::parser::types::{
    Directive, ExecutableDocument, Field, OperationDefinition, Selection, SelectionSet,
};
use async_graphql::{Name, Request};

/// The operation that will run, if one will.
pub(super) fn operation(request: &mut Request) -> Option<(&ExecutableDocument, &OperationDefinition)> {
    let wanted = request.operation_name.clone();
    let document = request.parsed_query().ok()?;
    let is_wanted = |name: Option<&Name>| wanted.is_none() || name.map(Name::as_str) == wanted.as_deref();
    document.operations.iter().find(|(name, _)| is_wanted(*name)).map(|(_, operation)| (document, &operation.node))
}

/// The fields of a selection with its fragments written out, but for those under a directive that `keeps` denies. The
/// request must be within the limits.
pub(super) fn fields<'a>(
    selections: &'a SelectionSet,
    document: &'a ExecutableDocument,
    keeps: &dyn Fn(&Directive) -> bool,
) -> Vec<&'a Field> {
    let mut found = Vec::new();
    for selection in selections.items.iter().filter(|it| it.node.directives().iter().all(|it| keeps(&it.node))) {
        match &selection.node {
            Selection::Field(field) => found.push(&field.node),
            Selection::InlineFragment(inline) => found.extend(fields(&inline.node.selection_set.node, document, keeps)),
            Selection::FragmentSpread(spread) => {
                if let Some(fragment) = document.fragments.get(&spread.node.fragment_name.node) {
                    found.extend(fields(&fragment.node.selection_set.node, document, keeps));
                }
            }
        }
    }
    found
}
