//! What each kind of step does, as details in normal form. Step names and columns that only pass through are left out.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Debug;

use braid_schema::{
    Assignment, Binding, Call, ColumnId, Dataset, DatasetKind, Delimited, Expr, FileFormat, Flow, JoinKind, Matching,
    Measure, Opaque, Operation, Operator, Role, RouterCase, Routing, SetOperator, SortKey, StepId, Target, Topology,
    UnionColumn, WindowFunction,
};

use super::clean::is_query_result;
use super::columns::Columns;
use super::mask::Mask;
use super::phrase::Phrase;
use super::tokens::{self, Aspect, Detail};
use super::{sorts, uses};
use crate::similarity::shape::intern;

/// How many tokens a dataset's name gives. With fewer, two small loads of unrelated tables are alike by their edges.
const TABLE_WEIGHT: usize = 8;
/// The same for a callee, which is all that tells one job from another.
const CALLEE_WEIGHT: usize = 18;

/// What one step brings to the graph.
#[derive(Default)]
pub(super) struct Part {
    pub details: Vec<Detail>,
    /// For a router, what edges call each of its ports. Their own names may be those of steps.
    pub ports: BTreeMap<String, String>,
    /// It is a join whose sides are told apart by their order, although they could be exchanged.
    pub is_ordered_join: bool,
    /// For a union, the inputs whose renamings would also fit another input, each with the rank of those renamings.
    pub renamed_inputs: BTreeMap<u32, usize>,
    /// Those of its phrases.
    pub uses: Vec<(ColumnId, u64)>,
}

pub(super) fn of_steps(flow: &Flow, topology: &Topology<'_>, columns: &Columns<'_>) -> Vec<Part> {
    let mask = columns.mask;
    let prepared = sorts::preparing(flow, topology, columns);
    let part = |step| {
        let mask = Mask { datasets: mask.datasets || (mask.results && is_query_result(flow.step(step))), ..mask };
        let mut writer = Writer { step, columns, mask, is_prepared: prepared.contains(&step), part: Part::default() };
        writer.operation(&flow.step(step).operation, topology.inputs(step).len());
        writer.method_if(flow.step(step).disabled, "disabled");
        Part { is_ordered_join: columns.is_ordered_join(step), ..writer.part }
    };
    let mut parts: Vec<_> = flow.step_ids().map(part).collect();
    uses::add_details(flow, columns, &mut parts);
    parts
}

struct Writer<'a> {
    step: StepId,
    columns: &'a Columns<'a>,
    mask: Mask,
    /// It is a sort that only prepares rows for a step that needs them sorted, or it is that step.
    is_prepared: bool,
    part: Part,
}

impl Writer<'_> {
    fn operation(&mut self, operation: &Operation, inputs: usize) {
        match operation {
            Operation::Source { dataset, columns } => {
                self.table("", dataset);
                for &column in columns.iter().filter(|column| self.columns.is_used(**column)) {
                    self.column(self.columns.name(column));
                }
            }
            Operation::Values { columns, rows, repeat } => {
                for row in rows {
                    let mut cells: Vec<_> =
                        columns.iter().zip(row).map(|(it, value)| self.assigned(*it, value)).collect();
                    cells.sort_unstable_by(|a, b| a.text.cmp(&b.text));
                    self.add(Aspect::Row, "", Phrase::list(cells));
                }
                self.setting("repeat", repeat.as_ref());
            }
            Operation::Target(target) => self.target(target),
            Operation::Filter { condition } => self.conditions(condition),
            Operation::Derive { assignments, .. } => {
                assignments.iter().filter(|it| it.value.as_column().is_none()).for_each(|it| self.assignment(it));
            }
            Operation::Expand { assignments, .. } => {
                self.method("expand to rows");
                assignments.iter().for_each(|it| self.assignment(it));
            }
            Operation::Project { .. } => {}
            Operation::Join { kind, condition, sorted } => {
                // A right join is a left join with its ports exchanged.
                self.method(&format!("{} join", word(if *kind == JoinKind::Right { JoinKind::Left } else { *kind })));
                self.sortedness(*sorted);
                self.conditions(condition);
            }
            Operation::Lookup { condition, matching, required } => {
                match *matching {
                    Matching::Exists(column) => self.method(&format!("{} = exists", self.columns.name(column))),
                    Matching::Any(column) => self.method(&format!("{} = any", self.columns.name(column))),
                    other => {
                        self.method(if *required { "inner join" } else { "left join" });
                        self.add(Aspect::Method, "lookup", Phrase::plain(format!("look up the {} match", word(other))));
                    }
                }
                let is_test = matches!(matching, Matching::Exists(_) | Matching::Any(_));
                self.method_if(*required && is_test, "drop rows without a match");
                self.conditions(condition);
            }
            Operation::Aggregate { keys, measures, grouping_sets, sorted } => {
                self.keys(keys);
                for measure in measures {
                    self.define(measure.column, self.measure(measure));
                }
                for set in grouping_sets {
                    self.add(Aspect::Setting, "", Phrase::plain(format!("grouping set ({})", self.sorted_names(set))));
                }
                self.sortedness(*sorted);
            }
            Operation::Window { functions } => functions.iter().for_each(|function| self.window(function)),
            Operation::Distinct { keys, sorted } => {
                self.keys(keys);
                self.keys(self.columns.whole_input(self.step));
                self.sortedness(*sorted);
            }
            Operation::Sort { .. } if self.is_prepared => {}
            Operation::Sort { keys } => self.add(Aspect::Key, "", self.order(keys)),
            Operation::Limit { count, offset } => {
                self.setting("count", count.as_ref());
                self.setting("offset", offset.as_ref());
            }
            Operation::Union { operator, columns } => self.union(*operator, columns, inputs),
            Operation::Router { routing, cases } => self.router(*routing, cases),
            Operation::Call(call) => self.call(call),
            Operation::Pass { effect } => self.method(&word(effect)),
            Operation::Opaque(opaque) => self.opaque(opaque),
        }
    }

    fn target(&mut self, target: &Target) {
        self.table("", &target.dataset);
        self.method(&word(target.mode));
        for field in &target.fields {
            let name = self.mask.column_name(&field.name);
            let value = self.expression(Role::Value, &field.value);
            let note = if field.insert_only { " on insert only" } else { "" };
            if value.text == name {
                self.add(Aspect::Column, "", Phrase { uses: value.uses, ..Phrase::plain(format!("{name}{note}")) });
            } else {
                self.add(Aspect::Expression, &name, Phrase::named(Role::Value, &name, "=", value).then(note));
            }
        }
        // A file, and a table whose columns are not known, take their values by position.
        let is_guessed = target.fields.iter().all(|field| matches!(field.value, Expr::Unknown { .. }));
        if target.dataset.kind == DatasetKind::File || is_guessed {
            self.order_of_fields(&target.fields.iter().map(|field| &*field.name).collect::<Vec<_>>());
        }
        for key in &target.keys {
            let name = self.mask.column_name(&key.name);
            let value = self.expression(Role::Control, &key.value);
            self.add(Aspect::Key, &name, Phrase::named(Role::Control, &name, key.operator.symbol(), value));
        }
        target.returns.iter().for_each(|column| self.column(format!("returns {}", self.columns.name(*column))));
    }

    fn window(&mut self, function: &WindowFunction) {
        let mut partition: Vec<_> = function.partition.iter().map(|it| self.expression(Role::Control, it)).collect();
        partition.sort_unstable_by(|a, b| a.text.cmp(&b.text));
        let phrase = self
            .measure(&function.measure)
            .clause(" per ", Phrase::list(partition))
            .clause(" ", Phrase::plain(function.frame.clone().unwrap_or_default()))
            .then(if function.sorted { " in order of arrival" } else { "" });
        self.define(function.measure.column, phrase);
    }

    /// Each input's renamings are one detail, which keeps them together whatever the order of the inputs.
    fn union(&mut self, operator: SetOperator, columns: &[UnionColumn], inputs: usize) {
        self.method(&word(operator));
        let offer =
            |port: usize| self.sorted_names(&columns.iter().filter_map(|made| made.from[port]).collect::<Vec<_>>());
        let offers: Vec<_> = (0..inputs).map(offer).collect();
        let mut bearers = BTreeMap::<&str, usize>::new();
        offers.iter().for_each(|offer| *bearers.entry(offer).or_default() += 1);
        let mut rivals = BTreeMap::<String, Vec<u32>>::new();
        for (port, offer) in offers.iter().enumerate() {
            let renaming = |made: &UnionColumn| {
                let value = self.expression(Role::Value, &made.from[port].map_or(Expr::NULL, Expr::Column));
                let name = self.columns.name(made.column);
                (value.text != name).then(|| Phrase::named(Role::Value, &name, "=", value))
            };
            let mut renamings: Vec<_> = columns.iter().filter_map(renaming).collect();
            renamings.sort_unstable_by(|a, b| a.text.cmp(&b.text));
            if !renamings.is_empty() {
                let renamings = Phrase::list(renamings);
                if bearers[offer.as_str()] > 1 {
                    rivals.entry(renamings.text.clone()).or_default().push(port as u32);
                }
                self.add(Aspect::Expression, "", renamings);
            }
        }
        // Where all inputs are renamed alike, it does not matter which is which.
        let ranked = rivals.into_values().filter(|ports| ports.len() < inputs).zip(1..);
        self.part.renamed_inputs =
            ranked.flat_map(|(ports, rank)| ports.into_iter().map(move |it| (it, rank))).collect();
    }

    fn router(&mut self, routing: Routing, cases: &[RouterCase]) {
        if routing == Routing::RoundRobin {
            return self.method("deal rows out in turn");
        }
        self.method_if(routing == Routing::Every, "to every case that holds");
        let phrase = |case: &RouterCase| Some(self.expression(Role::Control, case.condition.as_ref()?));
        let mut tests: Vec<_> = cases.iter().filter_map(|case| Some((phrase(case)?, &case.port))).collect();
        if routing == Routing::Every {
            tests.sort_by(|a, b| a.0.text.cmp(&b.0.text));
        }
        let mut ports = BTreeMap::<&String, BTreeSet<String>>::new();
        for case in cases.iter().filter(|case| case.condition.is_none()) {
            ports.entry(&case.port).or_default().insert("otherwise".to_owned());
        }
        let mut case = String::new();
        let mut previous = None;
        for (number, (phrase, port)) in (1..).zip(tests) {
            if routing == Routing::First || previous.replace(phrase.text.clone()).as_ref() != Some(&phrase.text) {
                case = format!("case {number}");
            }
            self.add(Aspect::Condition, "", Phrase::plain(format!("{case}:")).clause(" ", phrase));
            ports.entry(port).or_default().insert(case.clone());
        }
        let names = ports.into_iter().map(|(port, cases)| (port.clone(), Vec::from_iter(cases).join(" or ")));
        self.part.ports = names.collect();
    }

    fn call(&mut self, call: &Call) {
        let file = call.callee.rsplit(['/', '\\']).next().unwrap_or_default().to_lowercase();
        self.add(
            Aspect::Callee,
            "",
            Phrase::with_words(call.callee.clone(), vec![(Role::Control, file); CALLEE_WEIGHT]),
        );
        call.arguments.iter().for_each(|(name, value)| self.setting(name, Some(value)));
        for Binding { column, name, .. } in &call.inputs {
            self.column(format!("gives {} as {}", self.name(*column), self.mask.column_name(name)));
        }
        for Binding { column, name, .. } in &call.outputs {
            self.column(format!("takes {} as {}", self.mask.column_name(name), self.columns.name(*column)));
        }
    }

    fn opaque(&mut self, opaque: &Opaque) {
        opaque.reads.iter().for_each(|dataset| self.table("reads ", dataset));
        opaque.writes.iter().for_each(|dataset| self.table("writes ", dataset));
        for (key, value) in &opaque.settings {
            let lines: Vec<_> = tokens::lines(value).collect();
            let words =
                lines.iter().filter(|_| lines.len() > 1).map(|line| (Role::Value, (*line).to_owned())).collect();
            self.add(Aspect::Setting, key, Phrase::with_words(format!("{key} = {}", lines.join("\n")), words));
        }
        opaque.adds.iter().for_each(|column| self.column(format!("adds {}", self.columns.name(*column))));
        // Its settings know a column by its latest name, so here a renaming matters.
        let known_as = |column: &ColumnId| match (self.columns.own_name(*column), self.columns.name(*column)) {
            (own, first) if own == first => own,
            (own, first) => format!("{first} as {own}"),
        };
        let mut input: Vec<_> = opaque.uses.iter().chain(self.columns.whole_input(self.step)).map(known_as).collect();
        input.sort_unstable();
        input.dedup();
        if !input.is_empty() {
            self.add(Aspect::Column, "input", Phrase::plain(format!("uses {}", input.join(", "))));
        }
    }

    fn table(&mut self, verb: &str, dataset: &Dataset) {
        let weight = if self.mask.datasets { 0 } else { TABLE_WEIGHT };
        let words = vec![(Role::Value, format!("{verb}{}", self.mask.short_name(dataset))); weight];
        self.add(Aspect::Table, verb, Phrase::with_words(format!("{verb}{}", self.mask.full_name(dataset)), words));
        dataset.format.iter().for_each(|format| self.file_format(format));
    }

    fn file_format(&mut self, format: &FileFormat) {
        let layout = match format {
            FileFormat::Parquet => "Parquet".to_owned(),
            FileFormat::Detected => "as detected".to_owned(),
            FileFormat::Delimited(Delimited { delimiter, quote, header, carriage_return, columns }) => {
                self.order_of_fields(&columns.iter().map(String::as_str).collect::<Vec<_>>());
                let quote = quote.map(|quote| format!(", enclosed in {quote:?}")).unwrap_or_default();
                let header = if *header { ", with a header" } else { "" };
                let line_ends = if *carriage_return { ", with carriage returns" } else { "" };
                format!("separated by {delimiter:?}{quote}{header}{line_ends}")
            }
        };
        self.add(Aspect::Setting, "file layout", Phrase::plain(format!("file layout = {layout}")));
    }

    fn order_of_fields(&mut self, names: &[&str]) {
        if names.len() > 1 && !self.mask.columns {
            let text = format!("order of fields = {}", names.join(", ").to_lowercase());
            self.add(Aspect::Setting, "order of fields", Phrase::plain(text));
        }
    }

    fn conditions(&mut self, condition: &Expr) {
        for part in self.normal(condition).conjuncts() {
            self.add(Aspect::Condition, "", self.phrase(Role::Control, part));
        }
    }

    fn keys(&mut self, keys: &[ColumnId]) {
        for &key in keys {
            let uses = self.mask.columns.then_some((key, 0)).into_iter().collect();
            self.add(Aspect::Key, "", Phrase { uses, ..Phrase::plain(self.name(key)) });
        }
    }

    fn assignment(&mut self, Assignment { column, value }: &Assignment) {
        self.define(*column, self.assigned(*column, value));
    }

    fn define(&mut self, column: ColumnId, mut phrase: Phrase) {
        phrase.uses.extend(self.mask.columns.then_some((column, 0)));
        self.add(Aspect::Expression, &self.columns.name(column), phrase);
    }

    fn sortedness(&mut self, sorted: bool) {
        let text = if self.is_prepared { "after a sort by its keys" } else { "on sorted rows" };
        if sorted {
            self.add(Aspect::Method, "order", Phrase::plain(text.to_owned()));
        }
    }

    fn setting(&mut self, name: &str, value: Option<&Expr>) {
        if let Some(value) = value {
            self.add(
                Aspect::Setting,
                name,
                Phrase::named(Role::Control, name, "=", self.expression(Role::Control, value)),
            );
        }
    }

    fn column(&mut self, text: String) {
        self.add(Aspect::Column, "", Phrase::plain(text));
    }

    fn method(&mut self, text: &str) {
        self.add(Aspect::Method, "", Phrase::plain(text.to_owned()));
    }

    fn method_if(&mut self, applies: bool, text: &str) {
        if applies {
            self.add(Aspect::Method, text, Phrase::plain(text.to_owned()));
        }
    }

    fn add(&mut self, aspect: Aspect, subject: &str, Phrase { text, words, uses }: Phrase) {
        if !uses.is_empty() {
            let detail = intern(&format!("{aspect}: {text}")).rotate_left(1);
            self.part.uses.extend(uses.into_iter().map(|(column, place)| (column, place ^ detail)));
        }
        self.part.details.push(Detail { aspect, subject: subject.to_owned(), text, words });
    }

    fn measure(&self, measure: &Measure) -> Phrase {
        let function = format!("{}({}", measure.function, if measure.distinct { "DISTINCT " } else { "" });
        let words = vec![(Role::Value, format!("{})", function.trim_end()))];
        let call = Phrase::with_words(function, words)
            .clause("", Phrase::list(measure.arguments.iter().map(|it| self.expression(Role::Value, it))))
            .then(")")
            .clause(" where ", Phrase::list(measure.filter.iter().map(|it| self.expression(Role::Control, it))))
            .clause(" ordered by ", self.order(&measure.order));
        Phrase::named(Role::Value, &self.columns.name(measure.column), "=", call)
    }

    fn order(&self, keys: &[SortKey]) -> Phrase {
        Phrase::list(keys.iter().map(|key| {
            self.expression(Role::Control, &key.value)
                .then(if key.descending { " DESC" } else { "" })
                .then(if key.nulls_first { " NULLS FIRST" } else { "" })
        }))
    }

    fn assigned(&self, column: ColumnId, value: &Expr) -> Phrase {
        Phrase::named(Role::Value, &self.columns.name(column), "=", self.expression(Role::Value, value))
    }

    fn expression(&self, role: Role, expr: &Expr) -> Phrase {
        self.phrase(role, &self.normal(expr))
    }

    fn normal(&self, expr: &Expr) -> Expr {
        let mut normal = expr.normalize(&|column| self.name(column));
        // The constants' values had a part in the order of the operands.
        if self.mask.blank_constants(&mut normal) { normal.normalize(&|column| self.name(column)) } else { normal }
    }

    fn phrase(&self, role: Role, normal: &Expr) -> Phrase {
        let mut phrase = Phrase::plain(normal.spell(&|column| self.name(column)));
        if self.mask.columns {
            phrase.uses = uses::places(normal, self.columns);
        }
        if !self.mask.constants {
            tokens::words(normal, &|column| self.columns.name(column), &mut |word| phrase.words.push((role, word)));
        }
        // Both divisions are spelled `/`, and they give different results.
        let truncates = |part: &Expr| matches!(part, Expr::Apply { operator: Operator::DivideByType, .. });
        if phrase.text.contains('/') && normal.descendants().any(truncates) {
            phrase.text.push_str(" (integers truncate)");
        }
        phrase
    }

    fn sorted_names(&self, columns: &[ColumnId]) -> String {
        let mut names: Vec<_> = columns.iter().map(|column| self.name(*column)).collect();
        names.sort_unstable();
        names.join(", ")
    }

    fn name(&self, column: ColumnId) -> String {
        self.columns.distinct_name(self.step, column)
    }
}

/// The name of an enum's variant as words: `union all`.
fn word(variant: impl Debug) -> String {
    let mut words = String::new();
    for letter in format!("{variant:?}").chars() {
        if letter.is_uppercase() && !words.is_empty() {
            words.push(' ');
        }
        words.push(letter.to_ascii_lowercase());
    }
    words
}
