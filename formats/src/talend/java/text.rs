//! Names, paths and SQL that Java puts together, as texts in which `${name}` stands for a variable.

use braid_schema::{Dataset, Expr, Literal, variables_in};

use super::fold::fold;
use super::{JAVA, JOB_FIELDS, Place, Scope, outer};
use crate::canvas::expression::java::Host;
use crate::canvas::expression::syntax::{Syntax, parse};
use crate::canvas::{Outcome, Unsupported};
use crate::sql::guess_tables;
use crate::talend::lowering::Lowering;
use crate::talend::node::Node;

/// What the variables that stand for computed parts of SQL begin with.
const COMPUTED: &str = "java_";
/// How many listings of files may stand inside one another's paths.
const MAX_LISTINGS: usize = 3;
/// The longest code for a name, and the longest path of a listing that is written into other paths.
const LONGEST_NAME: usize = 4_000;

enum Piece {
    Text(String),
    Variable(String),
    Computed(Expr),
}

/// SQL, and the values of the variables in it that stand for what Java computes.
pub(in crate::talend) struct Sql {
    pub text: String,
    pub computed: Vec<Expr>,
}

impl Sql {
    /// Puts what Java computes into the steps that the text has become, which are those from `first` on.
    pub fn bind(&self, lowering: &mut Lowering<'_>, first: usize) -> Outcome {
        if self.computed.is_empty() {
            return Ok(());
        }
        for step in &mut lowering.builder.flow.steps[first..] {
            let operation = &mut step.operation;
            if operation.datasets().any(|dataset| {
                variables_in(&dataset.name).chain([&*dataset.name]).any(|it| self.value_of(it).is_some())
            }) {
                return Err("Java computes the name of a table in its SQL".into());
            }
            for expr in operation.expressions_mut() {
                expr.transform(&mut |part| {
                    if let Expr::Variable(name) = part
                        && let Some(value) = self.value_of(name)
                    {
                        *part = outer(value.clone());
                    }
                });
            }
        }
        Ok(())
    }

    /// The tables that it seems to read and to write, without those whose names Java computes.
    pub fn guess_tables(&self, namespace: &str) -> (Vec<Dataset>, Vec<Dataset>) {
        let (mut reads, mut writes) = guess_tables(&self.text, namespace);
        for datasets in [&mut reads, &mut writes] {
            datasets.retain(|dataset| variables_in(&dataset.name).all(|it| self.value_of(it).is_none()));
        }
        (reads, writes)
    }

    fn value_of(&self, variable: &str) -> Option<&Expr> {
        self.computed.get(variable.strip_prefix(COMPUTED)?.parse::<usize>().ok()?)
    }
}

impl Lowering<'_> {
    /// A name, with `*` for each part that is computed. It is empty if there is no code, and absent if the code is not
    /// understood.
    pub(in crate::talend) fn name(&mut self, code: &str) -> Option<String> {
        self.spell(code, MAX_LISTINGS)
    }

    /// A name or a path of which something is known.
    pub(in crate::talend) fn known_name(&mut self, code: &str, what: &str) -> Result<String, Unsupported> {
        match self.name(code).map(|name| name.trim().to_owned()) {
            Some(name) if name.is_empty() => Err(format!("it names no {what}").into()),
            Some(name) if name.contains(|it| !"*./\\".contains(it)) || !name.contains('*') => Ok(name),
            _ => Err(format!("Java computes the name of its {what}").into()),
        }
    }

    pub(in crate::talend) fn file_named(&mut self, code: &str) -> Result<Dataset, Unsupported> {
        Ok(file(&self.known_name(code, "file")?))
    }

    pub(in crate::talend) fn sql(&mut self, code: &str) -> Result<Sql, Unsupported> {
        let pieces = self.pieces(code).ok_or("the Java that builds its SQL is not understood")?;
        if !pieces.iter().any(|piece| matches!(piece, Piece::Text(text) if !text.trim().is_empty())) {
            return Err(if pieces.len() == 1 && !matches!(pieces[0], Piece::Text(_)) {
                "a variable holds all its SQL".into()
            } else {
                "it has no SQL".into()
            });
        }
        let mut sql = Sql { text: String::new(), computed: Vec::new() };
        for piece in pieces {
            sql.text += &match piece {
                Piece::Text(text) => text,
                Piece::Variable(name) => format!("${{{name}}}"),
                Piece::Computed(value) => {
                    sql.computed.push(value);
                    format!("${{{COMPUTED}{}}}", sql.computed.len() - 1)
                }
            };
        }
        Ok(sql)
    }

    /// The files that a listing goes through: its folder and its pattern.
    pub(in crate::talend) fn listing(&mut self, node: &Node<'_>) -> Option<(String, String)> {
        self.listing_within(node, MAX_LISTINGS)
    }

    fn listing_within(&mut self, node: &Node<'_>, room: usize) -> Option<(String, String)> {
        let folder = self.spell(node.first(&["DIRECTORY", "REMOTEDIR"]), room)?;
        let masks = node.table("FILES").into_iter().map(|line| self.spell(line.get("FILEMASK"), 0));
        let mut masks: Vec<_> = masks.collect::<Option<_>>()?;
        masks.sort();
        let mask = match &masks[..] {
            [] => "*".to_owned(),
            [mask] => mask.clone(),
            _ => format!("{{{}}}", masks.join(",")),
        };
        let below = if node.flag("INCLUDSUBDIR") { "/**" } else { "" };
        Some((format!("{}{below}", folder.trim_end_matches(['/', '\\'])), mask))
    }

    fn spell(&mut self, code: &str, room: usize) -> Option<String> {
        let mut name = String::new();
        for piece in (code.len() <= LONGEST_NAME).then(|| self.pieces(code))?? {
            match piece {
                Piece::Text(text) => name += &text,
                Piece::Computed(_) => name += if name.ends_with('*') { "" } else { "*" },
                Piece::Variable(key) => {
                    let listed = room.checked_sub(1).and_then(|room| self.listed_file(&key, room));
                    name += &listed.unwrap_or_else(|| format!("${{{key}}}"));
                }
            }
        }
        Some(name)
    }

    /// The pattern for the variable in which a listing keeps its current file.
    fn listed_file(&mut self, key: &str, room: usize) -> Option<String> {
        let (node, what) = self.tool.job.publisher(key).filter(|(node, _)| node.vendor_type.ends_with("FileList"))?;
        if !self.tool.listings.contains_key(node.name) {
            let listing =
                self.listing_within(node, room).filter(|(folder, mask)| folder.len() + mask.len() <= LONGEST_NAME);
            self.tool.listings.insert(node.name, listing);
        }
        let (folder, mask) = self.tool.listings[node.name].clone()?;
        match what {
            "CURRENT_FILEPATH" => Some(format!("{folder}/{mask}")),
            "CURRENT_FILEDIRECTORY" => Some(folder),
            "CURRENT_FILE" => Some(mask),
            _ => None,
        }
    }

    fn pieces(&mut self, code: &str) -> Option<Vec<Piece>> {
        if code.trim().is_empty() {
            return Some(Vec::new());
        }
        let mut pieces = Vec::new();
        Scope::new(self).split(&parse(code, &JAVA)?, &mut pieces);
        Some(pieces)
    }
}

impl Scope<'_, '_> {
    fn split(&mut self, syntax: &Syntax<'_>, pieces: &mut Vec<Piece>) {
        if let Some(Place::Variable(name)) = self.place(syntax) {
            return pieces.push(Piece::Variable(name));
        }
        match syntax {
            Syntax::Name(name) if JOB_FIELDS.contains(name) => pieces.push(Piece::Variable((*name).to_owned())),
            Syntax::Operation("+", operands) if !self.begins_with_sum(operands) => {
                operands.iter().for_each(|operand| self.split(operand, pieces));
            }
            Syntax::Cast(_, inner) if self.place(inner).is_some() => self.split(inner, pieces),
            Syntax::Member(inner, "toString", Some(none)) if none.is_empty() => self.split(inner, pieces),
            Syntax::Member(class, "valueOf", Some(inner)) if **class == Syntax::Name("String") && inner.len() == 1 => {
                self.split(&inner[0], pieces);
            }
            Syntax::Member(class, "format", Some(arguments))
                if **class == Syntax::Name("String") && plain_format(arguments).is_some() =>
            {
                for (place, text) in plain_format(arguments).into_iter().flatten().enumerate() {
                    pieces.push(Piece::Text(text));
                    arguments.get(place + 1).into_iter().for_each(|argument| self.split(argument, pieces));
                }
            }
            _ => pieces.push(match self.value(syntax).map(fold) {
                Some(Expr::Literal(Literal::Text(text) | Literal::Number(text))) => Piece::Text(text),
                Some(Expr::Variable(name)) => Piece::Variable(name),
                Some(value) => Piece::Computed(value),
                None => Piece::Computed(Expr::Unknown { text: "Java".to_owned(), reads: self.reads_of(syntax) }),
            }),
        }
    }

    /// Whether the first two operands may be numbers, which are added before any text is joined to them.
    fn begins_with_sum(&mut self, operands: &[Syntax<'_>]) -> bool {
        let mut is_number = |operand: &Syntax<'_>| match operand {
            Syntax::Number(_) => true,
            Syntax::Cast(to, _) => to.last() != Some(&"String"),
            _ => self.named(operand).and_then(|it| self.type_of(&it)).is_some_and(|it| super::is_numeric(&it)),
        };
        operands.len() < 2 || is_number(&operands[0]) && is_number(&operands[1])
    }
}

/// The file at a path, which may have the backslashes of Windows.
pub(in crate::talend) fn file(path: &str) -> Dataset {
    Dataset::file(path.replace('\\', "/"))
}

/// The texts around the arguments of a `String.format` that only puts them in as they are.
fn plain_format(arguments: &[Syntax<'_>]) -> Option<Vec<String>> {
    let Syntax::Text(pattern) = arguments.first()? else { return None };
    let texts: Vec<_> = pattern.replace("%d", "%s").split("%s").map(str::to_owned).collect();
    (texts.len() == arguments.len() && !texts.iter().any(|text| text.contains('%'))).then_some(texts)
}
