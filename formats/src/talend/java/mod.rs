//! The Java in a job's settings: expressions here, texts in [`text`], and statements in [`script`].

mod fold;
mod routines;
pub(super) mod script;
pub(super) mod text;

use std::collections::HashMap;

use braid_schema::{DataType, Expr, Operator};

use super::lowering::Lowering;
use super::schema::{Declared, data_type};
use crate::canvas::expression::java::{self, GRAMMAR, Host};
use crate::canvas::expression::syntax::{Grammar, Syntax, parse, parse_tokens};
use crate::canvas::expression::{TEXT, cast, is_numeric};

/// Java, in which any capitalized name in brackets is a cast, since jobs bring their own classes.
static JAVA: Grammar = Grammar { is_type, ..GRAMMAR };

/// The fields that the generated class of every job has.
const JOB_FIELDS: &[&str] =
    &["contextStr", "fatherNode", "fatherPid", "jobVersion", "pid", "projectName", "rootPid", "startTime"];

pub(super) fn talend(name: &str, arguments: Vec<Expr>) -> Expr {
    Expr::pure_function(&format!("talend.{name}"), arguments)
}

/// One of Talend's functions that equal arguments do not settle.
pub(super) fn volatile(name: &str, arguments: Vec<Expr>) -> Expr {
    Expr::function(&format!("talend.{name}"), arguments)
}

/// A value of the current row, as steps that run for each row see it.
pub(super) fn outer(mut value: Expr) -> Expr {
    value.transform(&mut |part| {
        if let Expr::Column(column) = part {
            *part = Expr::Outer(*column);
        }
    });
    value
}

/// What the names in some code stand for.
pub(super) struct Scope<'l, 'a> {
    lowering: &'l mut Lowering<'a>,
    /// What earlier statements have assigned.
    assigned: HashMap<Place, Expr>,
    /// The types that casts and declarations give to variables.
    types: HashMap<String, DataType>,
}

/// Something that holds a value.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Place {
    Local(String),
    /// A field of a `tJavaRow`'s output.
    Output(String),
    /// In the context or in `globalMap`.
    Variable(String),
}

impl<'a> Lowering<'a> {
    /// The value of an expression on the current rows. It stays valid until they are settled.
    pub(in crate::talend) fn java(&mut self, code: &str) -> Expr {
        if let Some(value) = parse(code, &JAVA).and_then(|syntax| Scope::new(self).value(&syntax)) {
            return value;
        }
        let reads = Scope::new(self).mentioned(code);
        self.unknown(code, reads)
    }

    /// The values of expressions with commas between them.
    pub(in crate::talend) fn java_list(&mut self, code: &str) -> Vec<Expr> {
        let call = format!("list({code}\n)");
        let Some(Syntax::Call(_, items)) = parse(&call, &JAVA) else { return vec![self.java(code)] };
        let values: Option<_> = items.iter().map(|item| Scope::new(self).value(item)).collect();
        values.unwrap_or_else(|| vec![self.java(code)])
    }

    /// The value that a column gets from a value of another type. A date that becomes a text does so by `from_pattern`.
    pub(in crate::talend) fn convert_from(
        &self,
        value: Expr,
        from: DataType,
        from_pattern: &str,
        to: &Declared<'_>,
    ) -> Expr {
        let Some(wanted) = to.data_type() else { return value };
        match (from, wanted) {
            (from, wanted) if from == wanted => value,
            (DataType::Text { .. }, DataType::Timestamp) => talend("parse_date", vec![Expr::text(to.pattern), value]),
            (DataType::Timestamp, TEXT) => talend("format_date", vec![Expr::text(from_pattern), value]),
            (_, wanted) => cast(value, wanted),
        }
    }
}

impl<'l, 'a> Scope<'l, 'a> {
    pub fn new(lowering: &'l mut Lowering<'a>) -> Self {
        Self { lowering, assigned: HashMap::new(), types: HashMap::new() }
    }

    fn value(&mut self, syntax: &Syntax<'_>) -> Option<Expr> {
        let mut value = java::lower(self, syntax)?;
        value.transform(&mut |part| self.tidy(part));
        Some(value)
    }

    /// The fields and variables that code names, whatever it does with them.
    pub fn mentioned(&mut self, code: &str) -> Vec<Expr> {
        let tokens: Vec<_> = JAVA.tokens(code).collect();
        let mut reads = Vec::new();
        for start in 0..tokens.len() {
            let length = match tokens[start..] {
                ["globalMap", ".", "get", "(", _, ")", ..] => 6,
                [_, ".", _, "=", ..] => continue,
                [_, ".", _, ..] => 3,
                _ => 1,
            };
            let syntax = parse_tokens(&tokens[start..start + length], &JAVA);
            reads.extend(syntax.and_then(|syntax| self.named(&syntax)).filter(|it| !matches!(it, Expr::Literal(_))));
        }
        reads.sort();
        reads.dedup();
        reads
    }

    /// The same for code that parses.
    fn reads_of(&mut self, syntax: &Syntax<'_>) -> Vec<Expr> {
        let (mut pending, mut reads) = (vec![syntax], Vec::new());
        while let Some(part) = pending.pop() {
            match (self.named(part), part) {
                (Some(value), _) => reads.push(value),
                (_, Syntax::Operation(_, parts) | Syntax::Call(_, parts) | Syntax::New(_, parts)) => {
                    pending.extend(parts)
                }
                (_, Syntax::Member(owner, _, parts)) => pending.extend(parts.iter().flatten().chain([&**owner])),
                (_, Syntax::Cast(_, inner)) => pending.push(inner),
                _ => {}
            }
        }
        reads
    }

    /// The value of a field or a variable.
    fn named(&mut self, syntax: &Syntax<'_>) -> Option<Expr> {
        let job = self.lowering.tool.job;
        match (self.place(syntax), syntax) {
            (Some(place), _) if self.assigned.contains_key(&place) => self.assigned.get(&place).cloned(),
            (Some(Place::Variable(name)), _) => Some(match job.publisher(&name) {
                Some((node, what)) => volatile("state", vec![Expr::text(node.vendor_type), Expr::text(what)]),
                None => Expr::Variable(name),
            }),
            // In a joblet it is the name of whichever job uses it.
            (_, Syntax::Name("jobName")) if self.lowering.tool.depth == 0 => Some(Expr::text(&job.about.name)),
            (_, Syntax::Name(name)) if *name == "jobName" || JOB_FIELDS.contains(name) => {
                Some(volatile("job", vec![Expr::text(*name)]))
            }
            (_, Syntax::Member(owner, field, None)) => {
                let Syntax::Name(label) = **owner else { return None };
                if label == "input_row" || label == self.lowering.tool.label {
                    return self.lowering.exact_value(field);
                }
                let name = format!("{label}.{field}");
                let value = self.lowering.exact_value(&name).or_else(|| self.lowering.still_held(label, field));
                value.or_else(|| job.iterates_over(label).then_some(Expr::Variable(name)))
            }
            _ => None,
        }
    }

    fn place(&self, syntax: &Syntax<'_>) -> Option<Place> {
        let (owner, name, arguments) = match syntax {
            Syntax::Name(name) => return Some(Place::Local((*name).to_owned())),
            Syntax::Member(owner, name, arguments) => (&**owner, *name, arguments.as_deref()),
            _ => return None,
        };
        let is_output =
            |label| label == "output_row" || self.lowering.links_out().iter().any(|(_, it)| it.label == label);
        match (owner, name, arguments) {
            (Syntax::Name("context"), name, None) => Some(Place::Variable(name.to_owned())),
            (Syntax::Name("context"), "getProperty" | "get", Some([Syntax::Text(name)]))
            | (Syntax::Name("globalMap"), "get", Some([Syntax::Text(name)])) => Some(Place::Variable(name.clone())),
            // Only a script can have filled the row of a link.
            (Syntax::Name(label), name, None) if !self.assigned.is_empty() || *label == "output_row" => {
                is_output(*label).then(|| Place::Output(name.to_owned()))
            }
            _ => None,
        }
    }

    /// Says in SQL's way what Java has no word for, and uses what schemas tell of NULLs.
    fn tidy(&self, part: &mut Expr) {
        match part {
            // That is only how Java spells NULL in a text.
            Expr::Function { name, arguments, .. }
                if name == "coalesce"
                    && self.lowering.is_required(&arguments[0])
                    && arguments[1] == Expr::text("null") =>
            {
                *part = arguments.swap_remove(0);
            }
            Expr::Function { name, deterministic, .. } => *deterministic |= routines::is_pure(name),
            Expr::Case { branches, otherwise } if branches.len() == 1 => {
                let (tested, kept, fallback) = match &branches[0].when {
                    Expr::Apply { operator: Operator::Not, arguments } => {
                        (&arguments[0], &branches[0].then, &**otherwise)
                    }
                    when => (when, &**otherwise, &branches[0].then),
                };
                if matches!(tested, Expr::Apply { operator: Operator::IsNull, arguments } if arguments[0] == *kept) {
                    *part = match fallback {
                        &Expr::NULL => kept.clone(),
                        _ => Expr::function("coalesce", vec![kept.clone(), fallback.clone()]),
                    };
                }
            }
            _ => {}
        }
    }
}

impl Host for Scope<'_, '_> {
    const NAME: &'static str = "talend";

    fn own(&mut self, syntax: &Syntax<'_>) -> Option<Option<Expr>> {
        if let Some(value) = self.named(syntax) {
            return Some(Some(value));
        }
        match syntax {
            Syntax::Cast(to, inner) if matches!(self.place(inner), Some(Place::Variable(_))) => {
                let value = self.named(inner)?;
                if let (Expr::Variable(name), Some(to)) = (&value, to.last().and_then(|name| data_type(name))) {
                    self.types.insert(name.clone(), to);
                }
                Some(Some(value))
            }
            _ => routines::lower(self, syntax),
        }
    }

    fn hides(&self, name: &str) -> bool {
        name == self.lowering.tool.label
    }

    fn type_of(&self, value: &Expr) -> Option<DataType> {
        match value {
            Expr::Variable(name) if self.types.contains_key(name) => self.types.get(name).cloned(),
            Expr::Function { name, arguments, .. } if matches!(name.as_str(), "coalesce" | "abs") => {
                arguments.iter().find_map(|argument| self.type_of(argument))
            }
            Expr::Function { name, .. } => routines::result_type(name),
            Expr::Case { branches, otherwise } => {
                let results = branches.iter().map(|branch| &branch.then).chain([&**otherwise]);
                results.filter_map(|result| self.type_of(result)).find(|it| *it == TEXT || is_numeric(it))
            }
            _ => self.lowering.java_type(value),
        }
    }
}

fn is_type(tokens: &[&str]) -> bool {
    let name = tokens.split(|token| matches!(*token, "<" | "[")).next().unwrap_or_default();
    let is_class = |name: &str| name.starts_with(char::is_uppercase) && name.contains(char::is_lowercase);
    let is_plain = match name {
        [name] | ["java" | "javax" | "org" | "com" | "routines", ".", .., name] => is_class(name),
        _ => false,
    };
    is_plain && (name.len() == tokens.len() || matches!(tokens.last(), Some(&(">" | "]")))) || (GRAMMAR.is_type)(tokens)
}
