//! Finds the way through a request's document.

use async_graphql::parser::types::{
    Directive, ExecutableDocument, Field, OperationDefinition, Selection, SelectionSet,
};
use async_graphql::{Name, Request, Value, Variables};

/// The operation that will run, if one will.
pub(super) fn operation(request: &mut Request) -> Option<(&ExecutableDocument, &OperationDefinition)> {
    let wanted = request.operation_name.clone();
    let document = request.parsed_query().ok()?;
    let is_wanted = |name: Option<&Name>| wanted.is_none() || name.map(Name::as_str) == wanted.as_deref();
    document.operations.iter().find(|(name, _)| is_wanted(*name)).map(|(_, operation)| (document, &operation.node))
}

/// The fields of a selection with its fragments written out, but for those under a directive that `is_kept` denies. The
/// request must be within the limits.
pub(super) fn fields<'a>(
    selections: &'a SelectionSet,
    document: &'a ExecutableDocument,
    is_kept: &dyn Fn(&Directive) -> bool,
) -> Vec<&'a Field> {
    let mut found = Vec::new();
    for selection in selections.items.iter().filter(|it| it.node.directives().iter().all(|it| is_kept(&it.node))) {
        match &selection.node {
            Selection::Field(field) => found.push(&field.node),
            Selection::InlineFragment(inline) => {
                found.extend(fields(&inline.node.selection_set.node, document, is_kept))
            }
            Selection::FragmentSpread(spread) => {
                if let Some(fragment) = document.fragments.get(&spread.node.fragment_name.node) {
                    found.extend(fields(&fragment.node.selection_set.node, document, is_kept));
                }
            }
        }
    }
    found
}

/// Whether a `@skip` or an `@include` keeps its selection. A variable without a value counts as false.
pub(super) fn keeps(directive: &Directive, variables: &Variables) -> bool {
    let given = |name: Name| variables.get(&name).cloned().ok_or(());
    let condition = directive.get_argument("if").and_then(|it| it.node.clone().into_const_with(given).ok());
    (condition == Some(Value::Boolean(true))) == (directive.name.node == "include")
}

/// async-graphql looks for the condition of a `@skip` or an `@include` only among the variables that were given.
pub(super) fn give_conditions_their_defaults(request: &mut Request) {
    let definitions = operation(request).into_iter().flat_map(|(_, operation)| &operation.variable_definitions);
    let defaults = definitions.filter(|it| it.node.default_value() == Some(&Value::Boolean(true)));
    for name in defaults.map(|it| it.node.name.node.clone()).collect::<Vec<_>>() {
        request.variables.entry(name).or_insert(Value::Boolean(true));
    }
}
