//! Gives an answer the shape that the GraphQL specification promises. async-graphql puts fields in the order in which
//! they finish, and leaves out one that fails instead of making the nearest nullable field null.

use std::collections::HashMap;
use std::sync::LazyLock;

use async_graphql::indexmap::IndexMap;
use async_graphql::parser::types::{
    BaseType, ExecutableDocument, OperationType, SelectionSet, Type, TypeKind, TypeSystemDefinition,
};
use async_graphql::{Name, PathSegment, Request, Response, Value};

use super::document::{fields, operation};

/// The type of each field of each object.
static TYPES: LazyLock<HashMap<Name, HashMap<Name, Type>>> = LazyLock::new(|| {
    let schema = async_graphql::parser::parse_schema(super::sdl()).expect("the generated schema parses");
    let objects = schema.definitions.into_iter().filter_map(|definition| {
        let TypeSystemDefinition::Type(definition) = definition else { return None };
        let TypeKind::Object(object) = definition.node.kind else { return None };
        let fields = object.fields.into_iter().map(|field| (field.node.name.node, field.node.ty.node));
        Some((definition.node.name.node, fields.collect()))
    });
    objects.collect()
});

/// A field of the request, with the fields that are selected from it in their order.
#[derive(Default, Clone)]
pub(super) struct Shape {
    /// `None` for the root and for introspection.
    field_type: Option<&'static Type>,
    fields: IndexMap<Name, Shape>,
    failed: bool,
}

impl Shape {
    /// The request must be within the limits. One that cannot be run has an empty shape.
    pub fn of(request: &mut Request) -> Self {
        let mut shape = Self::default();
        if let Some((document, operation)) = operation(request) {
            let root = match operation.ty {
                OperationType::Query => "Query",
                OperationType::Mutation => "Mutation",
                OperationType::Subscription => "Subscription",
            };
            shape.select(root, &operation.selection_set.node, document);
        }
        shape
    }

    pub fn impose(mut self, response: &mut Response) {
        for error in &response.errors {
            let mut keys =
                error.path.iter().filter_map(|it| if let PathSegment::Field(key) = it { Some(key) } else { None });
            if let Some(field) = keys.try_fold(&mut self, |shape, key| shape.fields.get_mut(key.as_str())) {
                field.failed = true;
            }
        }
        self.arrange(&mut response.data, None);
        response.errors.sort_by_cached_key(|error| (error.locations.clone(), format!("{:?}", error.path)));
    }

    fn select(&mut self, object: &str, selections: &SelectionSet, document: &ExecutableDocument) {
        for field in fields(selections, document, &|_| true) {
            let shape = self.fields.entry(field.response_key().node.clone()).or_default();
            shape.field_type = field_type(object, &field.name.node);
            shape.select(shape.field_type.map_or("", type_name), &field.selection_set.node, document);
        }
    }

    /// Says whether the value may stand where its type is.
    fn arrange(&self, value: &mut Value, value_type: Option<&Type>) -> bool {
        let whole = match value {
            Value::List(items) => {
                let item_type =
                    value_type.and_then(|it| if let BaseType::List(item) = &it.base { Some(&**item) } else { None });
                items.iter_mut().all(|item| self.arrange(item, item_type))
            }
            Value::Object(fields) => {
                let mut found = std::mem::take(fields);
                self.fields.iter().all(|(key, field)| {
                    // What is absent without having failed was left out by `@skip` or `@include`.
                    let Some(value) = found.swap_remove(key).or(field.failed.then_some(Value::Null)) else {
                        return true;
                    };
                    field.arrange(fields.entry(key.clone()).or_insert(value), field.field_type)
                })
            }
            _ => true,
        };
        if !whole {
            *value = Value::Null;
        }
        *value != Value::Null || value_type.is_none_or(|it| it.nullable)
    }
}

/// `None` for introspection.
pub(super) fn field_type(object: &str, field: &str) -> Option<&'static Type> {
    TYPES.get(object)?.get(field)
}

pub(super) fn type_name(field_type: &Type) -> &str {
    match &field_type.base {
        BaseType::Named(name) => name,
        BaseType::List(item) => type_name(item),
    }
}
