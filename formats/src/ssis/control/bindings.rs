//! The variables that an "Execute SQL Task" binds to the parameters of its SQL.

use std::collections::HashMap;

use braid_schema::Expr;

use crate::ssis::read::Element;
use crate::ssis::{Lowering, sql};

pub(super) struct Parameter<'a> {
    /// A number, unless the driver goes by names.
    pub name: &'a str,
    pub variable: String,
    pub is_output: bool,
}

/// In the order of their `?`s.
pub(super) fn parameters<'a>(lowering: &Lowering<'_>, data: Element<'a>) -> Vec<Parameter<'a>> {
    let read = |binding: Element<'a>| Parameter {
        name: binding.get("ParameterName").trim(),
        variable: lowering.tool.qualified(binding.get("DtsVariableName")),
        is_output: is_output(binding),
    };
    let mut parameters: Vec<_> = data.list("ParameterBinding").map(read).collect();
    let number = |it: &Parameter<'_>| it.name.trim_start_matches("Param").parse::<usize>().ok();
    if parameters.iter().all(|it| number(it).is_some()) {
        parameters.sort_by_key(number);
    }
    parameters
}

pub(super) fn is_output(binding: Element<'_>) -> bool {
    !matches!(binding.get("ParameterDirection"), "" | "Input")
}

/// The text with a variable of SQL for each output, the values of the `?`s that are left, and the outputs, each as its
/// name in the text and the package's variable.
pub(super) fn bind(
    lowering: &mut Lowering<'_>,
    text: &str,
    parameters: &[Parameter<'_>],
) -> (String, Vec<Expr>, Vec<(String, String)>) {
    let (mut bound, mut done, mut values, mut outputs) = (String::new(), 0, Vec::new(), Vec::new());
    let mut left = parameters.iter();
    for (mark, parameter) in sql::tokens(text).filter(|token| token.as_str() == "?").zip(left.by_ref()) {
        if parameter.is_output {
            let name = format!("@output_{}", outputs.len() + 1);
            bound.extend([&text[done..mark.start()], &name]);
            outputs.push((name, parameter.variable.clone()));
            done = mark.end();
        } else {
            values.push(Expr::Variable(parameter.variable.clone()));
        }
    }
    bound.push_str(&text[done..]);
    // ADO.NET goes by names, in any case.
    let named: HashMap<_, _> = left.map(|it| (it.name.trim_start_matches(['@', ':']).to_lowercase(), it)).collect();
    for name in sql::tokens(text).filter_map(|token| token.as_str().strip_prefix('@')).filter(|_| !named.is_empty()) {
        let Some(parameter) = named.get(&name.to_lowercase()) else { continue };
        let is_new =
            lowering.tool.placeholders.insert(name.to_owned(), Expr::Variable(parameter.variable.clone())).is_none();
        outputs.extend((parameter.is_output && is_new).then(|| (format!("@{name}"), parameter.variable.clone())));
    }
    if is_one_call(&bound) {
        bound = without_outputs(&bound);
    }
    (bound, values, outputs)
}

pub(super) fn is_one_call(text: &str) -> bool {
    let mut words = sql::tokens(text).map(|token| token.as_str());
    words.next().is_some_and(|first| sql::is_among(first, "exec execute"))
        && !words.any(|word| sql::is_among(word, "exec execute select set insert update delete merge"))
}

/// A call without the marks of its outputs, and without the variable for its return value.
fn without_outputs(call: &str) -> String {
    let words: Vec<_> = sql::tokens(call).collect();
    let start = if words.get(2).is_some_and(|word| word.as_str() == "=") { words[2].end() } else { words[0].end() };
    let (mut text, mut done) = ("EXEC".to_owned(), start);
    for word in words.iter().filter(|word| word.start() >= start && sql::is_among(word.as_str(), "out output")) {
        text.push_str(&call[done..word.start()]);
        done = word.end();
    }
    text + " " + &call[done..]
}
