//! The meaning of derivations, constraints and the expressions of sequences, which are all one dialect of BASIC.

pub(super) mod functions;
mod operators;
pub(super) mod pipeline;
pub(super) mod predicate;

use std::collections::HashMap;
use std::sync::LazyLock;

use braid_schema::Expr;
pub(super) use operators::as_value;
use operators::{as_condition, comparison_operator, operation};
use regex::Regex;

use super::design::{Kind, Link, LinkColumn};
use super::lowering::{Lowering, is_macro};
use crate::canvas::Rows;
use crate::canvas::expression::syntax::{Grammar, Syntax, parse};
use crate::canvas::expression::{is_null, number};

static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let tokens = [
        r#"/\*(?s:.*?)\*/|"[^"]*"|'[^']*'"#,
        r"#[A-Za-z_$][\w$.]*#",
        r"(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?",
        r"[@$\w][\w$]*(?:\.[\w$#]+)*",
        r"<>|><|<=|>=|=<|=>|!=|\*\*|\S",
    ];
    Regex::new(&tokens.join("|")).expect("it is valid")
});

/// `And` binds no tighter than `Or`.
pub(super) static GRAMMAR: Grammar = Grammar {
    comments: &["/*"],
    binary: &[
        &["and", "or", "&", "!"],
        &[
            "=", "<>", "><", "#", "!=", "<", "<=", "=<", ">", ">=", "=>", "eq", "ne", "lt", "le", "gt", "ge",
            "matches", "match",
        ],
        &[":", "cat"],
        &["+", "-"],
        &["*", "/"],
        &["^", "**"],
    ],
    chains: &["and", "or", ":"],
    prefix: &["-", "+", "not"],
    if_then_else: true,
    subscripts: true,
    ..Grammar::new(&TOKEN, leaf)
};

fn leaf(token: &str) -> Option<Syntax<'_>> {
    match token.chars().next()? {
        '"' | '\'' => token.get(1..token.len() - 1).map(|text| Syntax::Text(text.to_owned())),
        '0'..='9' | '.' => Some(Syntax::Number(token)),
        '#' if token.len() > 1 => Some(Syntax::Name(token)),
        first => (first.is_alphabetic() || "_@$".contains(first)).then_some(Syntax::Name(token)),
    }
}

/// What the names in a stage's expressions stand for. All its keys are in lower case.
#[derive(Default, Clone)]
pub(super) struct Scope {
    /// `link.column`, and a transformer's variables.
    names: HashMap<String, Expr>,
    /// What a stage other than a transformer makes. Its mapping spells these as calls: `Sum(link.amount)` is under
    /// `sum(amount)`, `ChangeCode()` under `changecode()`, and any may be under its column's name.
    made: HashMap<String, Expr>,
    /// Derivations are expressions, not just a mapping.
    pub computes: bool,
    /// Columns are found by their own names, whatever their derivations say.
    by_name: bool,
}

impl Scope {
    pub fn by_name() -> Self {
        Self { by_name: true, ..Self::default() }
    }

    /// The same names, in a stage whose derivations are expressions.
    pub fn computing(self) -> Self {
        Self { computes: true, ..self }
    }

    pub fn add(&mut self, link: &Link, rows: &Rows) {
        let known = rows.slots.iter().filter(|slot| !slot.is_wildcard());
        known.for_each(|slot| self.set(&format!("{}.{}", link.name, slot.name), Expr::Column(slot.column)));
    }

    pub fn set(&mut self, name: &str, value: Expr) {
        self.names.insert(name.to_lowercase(), value);
    }

    pub fn get(&self, name: &str) -> Option<Expr> {
        self.names.get(&name.to_lowercase()).cloned()
    }

    pub fn make(&mut self, name: &str, value: Expr) {
        self.made.insert(name.to_lowercase(), value);
    }
}

/// One of DataStage's own functions, which gives equal results for equal arguments.
pub(super) fn own(name: &str, arguments: Vec<Expr>) -> Expr {
    Expr::pure_function(&format!("datastage.{name}"), arguments)
}

pub(super) fn volatile(name: &str, arguments: Vec<Expr>) -> Expr {
    Expr::function(&format!("datastage.{name}"), arguments)
}

pub(super) fn mentions(code: &str, name: &str) -> bool {
    GRAMMAR.tokens(code).any(|token| token.eq_ignore_ascii_case(name))
}

/// The column's name in `link.column`.
pub(super) fn unqualified(name: &str) -> &str {
    name.split_once('.').map_or(name, |(_, column)| column)
}

/// The function and the argument of `function(argument)`.
pub(super) fn split_call(code: &str) -> Option<(&str, &str)> {
    code.strip_suffix(')')?.split_once('(')
}

impl Lowering<'_> {
    /// Adds a field that the stage makes, for its mapping to find by that name.
    pub(in crate::datastage) fn make(&mut self, scope: &mut Scope, name: &str, value: Expr) -> Expr {
        let made = Expr::Column(self.add(name, value, None));
        scope.make(name, made.clone());
        made
    }

    /// The value that the stage gives to a column of a link.
    pub(in crate::datastage) fn derivation(&mut self, column: &LinkColumn, scope: &Scope) -> Expr {
        let (name, code) = (column.name.as_str(), column.derivation.as_str());
        let made = |key: &str| scope.made.get(&key.to_lowercase()).cloned();
        if code.is_empty() || scope.by_name {
            return made(name).unwrap_or_else(|| self.value(name));
        }
        if let Some(value) = scope.get(code) {
            return as_value(value);
        }
        if scope.computes {
            return as_value(self.expression(code, scope));
        }
        if let Some((function, argument)) = split_call(code) {
            let (function, argument) = (function.trim(), unqualified(argument.trim()));
            let keys = [&format!("{function}({argument})"), argument, name];
            return keys.into_iter().find_map(made).unwrap_or_else(|| as_value(self.expression(code, scope)));
        }
        // A funnel lists the column of every input. The editor may leave a mapping behind when a column is renamed.
        let source = unqualified(code.split(';').next().unwrap_or(code));
        let is_stale = !self.rows.may_have(source) && self.position(name).is_some();
        made(source).unwrap_or_else(|| self.value(if is_stale { name } else { source }))
    }

    pub(in crate::datastage) fn condition(&mut self, code: &str, scope: &Scope) -> Expr {
        as_condition(self.expression(code, scope))
    }

    /// A comparison is left as a condition.
    pub(in crate::datastage) fn expression(&mut self, code: &str, scope: &Scope) -> Expr {
        let syntax = parse(code, &GRAMMAR);
        syntax.and_then(|syntax| self.basic(&syntax, scope)).unwrap_or_else(|| self.not_understood(code, scope))
    }

    pub(in crate::datastage) fn not_understood(&mut self, code: &str, scope: &Scope) -> Expr {
        let mut reads = Vec::new();
        for token in GRAMMAR.tokens(code) {
            let field = || Some(Expr::Column(self.rows.slots[self.position(token)?].column));
            reads.extend(scope.get(token).or_else(|| self.parameter(token)).or_else(field));
        }
        reads.sort();
        reads.dedup();
        self.unknown(code, reads)
    }

    fn basic(&mut self, syntax: &Syntax<'_>, scope: &Scope) -> Option<Expr> {
        let mut all =
            |parts: &[Syntax<'_>]| parts.iter().map(|part| self.basic(part, scope)).collect::<Option<Vec<_>>>();
        match syntax {
            Syntax::Number(digits) => number(digits).map(Expr::Literal),
            Syntax::Text(text) => Some(Expr::text(text)),
            Syntax::Operation(operator, operands) => operation(operator, all(operands)?),
            Syntax::Call(name, arguments) if arguments.is_empty() && name.eq_ignore_ascii_case("NextSurrogateKey") => {
                let source = self.fill(self.stage().settings.text("surkeystatefile|keyfile"));
                Some(if source.is_empty() {
                    volatile(name, Vec::new())
                } else {
                    Expr::function("nextval", vec![Expr::text(source)])
                })
            }
            Syntax::Call(name, arguments) => {
                Some(functions::call(name, all(arguments)?.into_iter().map(as_value).collect()))
            }
            Syntax::Name(name) => self.named(name, scope),
            _ => None,
        }
    }

    fn named(&mut self, name: &str, scope: &Scope) -> Option<Expr> {
        if let Some(value) = scope.get(name).or_else(|| self.parameter(name)) {
            return Some(value);
        }
        if let Some(system) = name.strip_prefix('@') {
            return Some(functions::system_variable(system));
        }
        // The constants of job control look like columns.
        let (owner, member) = name.split_once('.')?;
        if let Some(value) = functions::constant(name) {
            return Some(value);
        }
        if self.tool.design.kind == Kind::Sequence {
            return Some(self.activity_variable(owner, member));
        }
        if member.eq_ignore_ascii_case("notfound") {
            return scope.get(&format!("{owner}.")).map(is_null);
        }
        let is_link = |links: &[usize]| links.iter().any(|link| self.link(*link).name.eq_ignore_ascii_case(owner));
        if is_link(&self.stage().outputs) {
            return Some(volatile(member, Vec::new()));
        }
        // With several inputs, a field of this name may be another link's.
        (self.stage().inputs.len() == 1 && is_link(&self.stage().inputs)).then(|| self.value(member))
    }

    /// The value of a job's parameter, a member of a set, an environment variable or a macro.
    pub(in crate::datastage) fn parameter(&self, name: &str) -> Option<Expr> {
        let (design, bare) = (self.tool.design, name.trim_matches('#'));
        let is_known = (name.starts_with(['#', '$']) && !bare.is_empty())
            || design.parameters.contains_key(name)
            || (is_macro(name) && !name.contains('.'))
            || name.split_once('.').is_some_and(|(set, _)| design.parameter_sets.iter().any(|own| own == set));
        is_known.then(|| self.constant(&format!("#{bare}#")))
    }
}
