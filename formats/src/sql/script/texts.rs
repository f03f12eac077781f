//! The strings that a script's variables may hold, as far as its own text tells. A part that it does not tell is a
//! `${template}`.

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use sqlparser::ast::{self, BinaryOperator, Expr};

use crate::sql::lower::arguments;
use crate::sql::name::{Name, variable_name};
use crate::sql::syntax::{Command, quoted};

/// A string with more alternatives, or a longer one, counts as unknown.
const MAX_ALTERNATIVES: usize = 8;
const MAX_BYTES: usize = 1 << 20;
const MAX_DEPTH: usize = 100;
const UNKNOWN: &str = "${expression}";

/// Empty for NULL.
pub(super) type Alternatives = BTreeSet<Rc<str>>;

/// By the names of variables in lower case, without sigils.
#[derive(Clone, Default)]
pub(super) struct Texts(HashMap<String, Alternatives>);

impl Texts {
    pub fn size(&self) -> usize {
        self.0.len()
    }

    pub fn set(&mut self, variable: &str, texts: Alternatives) {
        self.0.insert(key(variable), texts);
    }

    pub fn forget(&mut self, variable: &str) {
        self.0.remove(&key(variable));
    }

    pub fn note(&mut self, command: &Command) {
        let (variables, query): (Vec<_>, _) = match command {
            Command::Declare(variable) => return self.set(variable, Alternatives::new()),
            Command::Assign { variables, query, .. } => (variables.clone(), query),
            Command::SelectInto { into, query, .. } => (into.iter().map(Name::to_string).collect(), query),
            _ => return,
        };
        let select = query.body.as_select().filter(|it| it.from.is_empty() && it.projection.len() == variables.len());
        for (position, variable) in variables.iter().enumerate() {
            match select.map(|select| &select.projection[position]) {
                Some(ast::SelectItem::UnnamedExpr(expr) | ast::SelectItem::ExprWithAlias { expr, .. }) => {
                    self.set(variable, self.of(expr));
                }
                _ => self.forget(variable),
            }
        }
    }

    /// Adds what the variables may hold after another branch.
    pub fn unite(&mut self, mut other: Self) {
        self.0.retain(|variable, texts| {
            let Some(more) = other.0.remove(variable) else { return false };
            texts.extend(more);
            texts.len() <= MAX_ALTERNATIVES
        });
    }

    pub fn of(&self, expr: &Expr) -> Alternatives {
        self.value(expr, 0)
    }

    fn value(&self, mut expr: &Expr, depth: usize) -> Alternatives {
        // A chain of concatenations nests to the left.
        let mut parts = Vec::new();
        while let Expr::BinaryOp { left, op: BinaryOperator::Plus | BinaryOperator::StringConcat, right } = expr {
            parts.push(&**right);
            expr = left;
        }
        let parts = parts.into_iter().chain([expr]).rev().map(|part| self.part(part, depth + 1));
        combined(parts.collect(), |texts| texts.concat())
    }

    fn part(&self, expr: &Expr, depth: usize) -> Alternatives {
        let variable = |name: &str| self.0.get(&key(name)).cloned().unwrap_or_else(|| template(variable_name(name)));
        match expr {
            _ if depth > MAX_DEPTH => [UNKNOWN.into()].into(),
            Expr::Identifier(name) if name.quote_style.is_none() => variable(&name.value),
            Expr::CompoundIdentifier(parts) => template(&Name(parts.clone()).to_string()),
            Expr::Value(value) => match &value.value {
                ast::Value::Placeholder(name) => variable(name),
                ast::Value::Number(digits, _) => [digits.as_str().into()].into(),
                ast::Value::Null => Alternatives::new(),
                text => [text.clone().into_string().as_deref().unwrap_or(UNKNOWN).into()].into(),
            },
            Expr::Nested(inner) | Expr::Cast { expr: inner, .. } | Expr::Convert { expr: inner, .. } => {
                self.value(inner, depth)
            }
            Expr::Function(ast::Function { name, args: ast::FunctionArguments::List(list), .. }) => {
                let values = arguments(&list.args).into_iter().map(|argument| self.value(argument, depth));
                let name = Name::from(name).last().to_lowercase();
                combined(values.collect(), |texts| applied(&name, texts).unwrap_or_else(|| UNKNOWN.to_owned()))
            }
            _ => [UNKNOWN.into()].into(),
        }
    }
}

/// Each choice of one alternative from each part. A part that is NULL has been set where the script does not show.
fn combined(parts: Vec<Alternatives>, join: impl Fn(&[&str]) -> String) -> Alternatives {
    let mut choices = vec![Vec::new()];
    for part in &parts {
        let texts: Vec<&str> = if part.is_empty() { vec![UNKNOWN] } else { part.iter().map(|it| &**it).collect() };
        match texts[..] {
            _ if choices.len() * texts.len() > MAX_ALTERNATIVES => return [UNKNOWN.into()].into(),
            [only] => choices.iter_mut().for_each(|choice| choice.push(only)),
            _ => {
                choices =
                    choices.iter().flat_map(|it| texts.iter().map(move |text| [it, &[*text][..]].concat())).collect()
            }
        }
    }
    let fits = |texts: &[&str]| texts.iter().map(|text| text.len()).sum::<usize>() <= MAX_BYTES;
    choices.iter().map(|texts| if fits(texts) { join(texts).into() } else { UNKNOWN.into() }).collect()
}

/// Names lose the quotes that would be put around them, as the SQL means the same without.
fn applied(function: &str, texts: &[&str]) -> Option<String> {
    Some(match (function, texts) {
        ("concat", _) => texts.concat(),
        ("quotename" | "quote_ident" | "enquote_name" | "simple_sql_name" | "to_char" | "str", [text]) => {
            (*text).into()
        }
        ("lower", [text]) | ("upper", [text]) => (*text).into(),
        ("quote_literal" | "quote_nullable" | "quote", [text]) => quoted(text),
        ("char" | "nchar" | "chr", [code]) => char::from_u32(code.parse().ok()?)?.into(),
        ("replace", [text, from, to]) if !from.is_empty() && text.matches(from).count() * to.len() <= MAX_BYTES => {
            text.replace(from, to)
        }
        ("format", [pattern, values @ ..]) => formatted(pattern, values)?,
        _ => return None,
    })
}

/// PostgreSQL's and BigQuery's `format`.
fn formatted(pattern: &str, values: &[&str]) -> Option<String> {
    let (mut text, mut rest, mut next) = (String::new(), pattern, 0);
    while let Some((before, after)) = rest.split_once('%').filter(|_| text.len() <= MAX_BYTES) {
        text.push_str(before);
        let numbered = after.split_once('$').and_then(|(number, after)| Some((number.parse::<usize>().ok()?, after)));
        let (position, after) = numbered.unwrap_or((next + 1, after));
        let kind = after.chars().next()?;
        rest = &after[kind.len_utf8()..];
        if kind == '%' {
            text.push(kind);
            continue;
        }
        let value = values.get(position.checked_sub(1)?)?;
        text.push_str(&if kind == 'L' { quoted(value) } else { (*value).to_owned() });
        next = position;
    }
    (text.len() <= MAX_BYTES).then(|| text + rest)
}

fn template(name: &str) -> Alternatives {
    [format!("${{{name}}}").into()].into()
}

fn key(variable: &str) -> String {
    variable_name(variable).to_lowercase()
}
