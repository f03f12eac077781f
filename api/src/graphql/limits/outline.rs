//! The least of a query that has to be run to count its answer.
//!
//! Before: `{ a: flows { nodes { name steps { id kind } } } b: flows { nodes { steps { id } } } }`
//! After:  `{ flows { nodes { steps } } }`, where each flow counts twice, and each step twice and with three fields.

use std::collections::HashMap;

use async_graphql::indexmap::IndexMap;
use async_graphql::parser::types::{
    BaseType, DocumentOperations, ExecutableDocument, Field, OperationDefinition, Selection, SelectionSet,
};
use async_graphql::{Name, Pos, Positioned};

use super::VALUE_BYTES;
use super::allowance::Amount;
use super::forecast::Question;
use super::weights::weight;
use crate::graphql::document::{fields, keeps};
use crate::graphql::shape::{field_type, type_name};

/// A field that a query asks for this often is worth one more run.
const MANY: usize = 4;
/// Fields are left out once their arguments add up to this.
const MAX_ARGUMENT_BYTES: usize = 4 << 20;

pub(super) struct Outline {
    pub document: ExecutableDocument,
    pub prices: Prices,
    /// What those of the query's own fields take that are not run.
    pub root: Amount,
}

/// By the alias that each field of an outline has.
pub(super) type Prices = HashMap<Name, Price>;

pub(super) struct Price {
    /// How often the query asks for the field.
    pub repeats: usize,
    /// What it takes in all repeats together, before its value is known.
    pub own: Amount,
    /// The same for those fields of one of its objects that are not run.
    pub members: Amount,
    pub is_object: bool,
    pub is_list: bool,
    /// None of its own fields is run.
    pub is_last: bool,
}

/// The fields of a query that have one name and the same arguments, all the way from its root.
struct Alike<'a> {
    field: &'a Field,
    repeats: usize,
    key_bytes: usize,
    inner: Members<'a>,
}

type Members<'a> = IndexMap<String, Alike<'a>>;

/// What is known of the fields of an object, and of all below them.
#[derive(Default)]
struct Survey {
    to_run: Vec<Positioned<Selection>>,
    /// Of those that are not run.
    amount: Amount,
    most_repeats: usize,
    /// The deepest nesting of lists of objects.
    lists: usize,
}

impl Outline {
    pub fn of(question: &Question) -> Self {
        let (mut members, mut room, mut prices) = (Members::new(), MAX_ARGUMENT_BYTES, Prices::new());
        gather(question, &question.operation.selection_set.node, &mut members, &mut room);
        // The meter passes over these, as they cannot multiply.
        members.shift_remove("__typename");
        let Survey { to_run, amount, .. } = survey("Query", &members, &mut prices);
        let operation = OperationDefinition { selection_set: selection_set(to_run), ..question.operation.clone() };
        let operations = DocumentOperations::Single(nowhere(operation));
        Self { document: ExecutableDocument { operations, fragments: HashMap::new() }, prices, root: amount }
    }
}

impl Price {
    /// What one item of its list takes.
    pub fn item(&self) -> Amount {
        let mut amount = Amount { items: self.is_object.into(), ..Amount::bytes(VALUE_BYTES) }.times(self.repeats);
        amount += self.members;
        amount
    }
}

fn gather<'a>(question: &'a Question, selections: &'a SelectionSet, members: &mut Members<'a>, room: &mut usize) {
    for field in fields(selections, &question.document, &|directive| keeps(directive, &question.variables)) {
        if *room == 0 {
            return;
        }
        let arguments: String = field.arguments.iter().map(|(name, value)| format!(" {name}: {value}")).collect();
        *room = room.saturating_sub(arguments.len());
        let new = || Alike { field, repeats: 0, key_bytes: 0, inner: Members::new() };
        let alike = members.entry(format!("{}{arguments}", field.name)).or_insert_with(new);
        alike.repeats += 1;
        alike.key_bytes += field.response_key().node.len();
        gather(question, &field.selection_set.node, &mut alike.inner, room);
    }
}

fn survey(object: &str, members: &Members<'_>, prices: &mut Prices) -> Survey {
    let mut all = Survey::default();
    for Alike { field, repeats, key_bytes, inner } in members.values() {
        let (declared, work) = (field_type(object, &field.name.node), weight(object, &field.name.node));
        let own = Amount { work: work * repeats, ..Amount::bytes(VALUE_BYTES * repeats + key_bytes) };
        let below = survey(declared.map_or("", type_name), inner, prices);
        // The types of introspection are not declared, so any of its objects may be in a list.
        let is_list = declared.is_none_or(|it| matches!(it.base, BaseType::List(_)));
        let lists = below.lists + usize::from(is_list && !inner.is_empty());
        let most_repeats = below.most_repeats.max(*repeats);
        (all.lists, all.most_repeats) = (all.lists.max(lists), all.most_repeats.max(most_repeats));
        // A computed field is worked out a second time only if its value is multiplied.
        let is_run = match work {
            0 => !inner.is_empty() && (lists > 0 || most_repeats >= MANY),
            _ => lists > 1 || most_repeats >= MANY,
        };
        if is_run {
            let (alias, is_last) = (Name::new(format!("f{}", prices.len())), below.to_run.is_empty());
            prices.insert(
                alias.clone(),
                Price { repeats: *repeats, own, members: below.amount, is_object: !inner.is_empty(), is_list, is_last },
            );
            all.to_run.push(selection(Field {
                alias: Some(nowhere(alias)),
                arguments: field.arguments.clone(),
                selection_set: if inner.is_empty() { Positioned::default() } else { selection_set(below.to_run) },
                ..plain(&field.name.node)
            }));
        } else {
            all.amount += own;
        }
    }
    all
}

/// With `__typename`, since an object without a field is answered as null.
fn selection_set(mut items: Vec<Positioned<Selection>>) -> Positioned<SelectionSet> {
    if items.is_empty() {
        items.push(selection(plain("__typename")));
    }
    nowhere(SelectionSet { items })
}

fn selection(field: Field) -> Positioned<Selection> {
    nowhere(Selection::Field(nowhere(field)))
}

fn plain(name: &str) -> Field {
    let (arguments, directives, selection_set) = Default::default();
    Field { alias: None, name: nowhere(Name::new(name)), arguments, directives, selection_set }
}

fn nowhere<T>(node: T) -> Positioned<T> {
    Positioned::new(node, Pos::default())
}
