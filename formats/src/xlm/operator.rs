//! What each of xLM's operation types means.

use std::collections::HashSet;

use braid_schema::{
    Assignment, Column, ColumnId, Dataset, Field, JoinKind, Measure, Operation, Operator, RouterCase, Routing,
    SetOperator, SortKey, Target, TargetKey, UnionColumn, WriteMode,
};
use sqlparser::ast;

use super::expression::{self, parse};
use super::lower::Lowering;
use super::parameter::{Lowered, dataset, distinct, list};
use super::read::Parameter;
use super::{choice, scope};

impl Lowering<'_> {
    pub(super) fn operation(&mut self) -> Lowered {
        let node = self.node;
        let optype = node.optype.to_lowercase();
        let sorted = node.implementation.eq_ignore_ascii_case("sorted");
        match optype.as_str() {
            "join" => return self.join(JoinKind::Inner),
            "leftouterjoin" => return self.join(JoinKind::Left),
            "rightouterjoin" => return self.join(JoinKind::Right),
            "fullouterjoin" => return self.join(JoinKind::Full),
            "union" | "merger" | "roundrobinmerge" => return self.union(),
            _ if self.inputs.is_empty()
                && (optype.ends_with("input") || node.is_datastore && !optype.ends_with("output")) =>
            {
                return Ok(self.source());
            }
            _ => {}
        }
        let lower: fn(&mut Self, bool) -> Lowered = match optype.as_str() {
            "dummy" | "splitter" => {
                |it, _| Ok(Operation::Pass { effect: choice(it.node.implementation).unwrap_or_default() })
            }
            "router" => |it, _| Ok(it.router()),
            _ if optype.ends_with("input") => return Err("it reads a data store, and rows reach it too".into()),
            _ if optype.ends_with("output") || node.is_datastore => |it, _| it.target(),
            "userdefinedfunction"
                if !node.implementation.is_empty() || !node.parameters.iter().any(Parameter::assigns) =>
            {
                return Err("the file does not say what it computes".into());
            }
            _ if self.inputs.is_empty() => return Err("no rows reach it".into()),
            "filter" => |it, _| Ok(Operation::Filter { condition: it.condition(&["filter", "cond"]) }),
            "attributeaddition" | "rename" | "userdefinedfunction" => |it, _| it.derive(),
            "project" => |it, _| it.project(),
            "sort" => |it, _| Ok(it.sort()),
            "topk" => |it, _| Ok(it.limit()),
            "distinct" => |it, sorted| Ok(Operation::Distinct { keys: it.columns(&["distinct"])?, sorted }),
            "grouper" => Self::aggregate,
            _ => return Err("Braid does not know what this type of operation does to rows".into()),
        };
        if self.inputs.len() > 1 {
            let union = self.union_by_name();
            self.prepend(union);
        }
        lower(self, sorted)
    }

    fn source(&mut self) -> Operation {
        let dataset = self.dataset();
        let mut columns = self.new_outputs();
        if columns.is_empty() {
            columns.push(self.make(Column::WILDCARD, None));
        }
        Operation::Source { dataset, columns }
    }

    fn target(&mut self) -> Lowered {
        let dataset = self.dataset();
        let listed = self.take(&["target_field", "insert_field"]);
        let field = |it: &Parameter<'_>| Field {
            insert_only: it.kind == "insert_field",
            ..Field::new(&it.left, self.expr(&it.right, None))
        };
        let mut fields: Vec<_> = listed.into_iter().map(field).collect();
        let mode = choice(self.node.implementation);
        if fields.is_empty() && mode.is_none() {
            let arriving = self.inputs.iter().flat_map(|rows| &rows.columns).map(|(name, _)| name.clone()).collect();
            let declared: Vec<_> = self.node.inputs.iter().map(|it| it.name.to_owned()).collect();
            for name in if declared.is_empty() { arriving } else { declared } {
                fields.push(Field::new(&name, self.expr(&expression::identifier(&name), None)));
            }
        }
        let mut keys = Vec::new();
        for key in self.take(&["target_key"]) {
            let operator = choice::<Operator>(key.operator).ok_or("a key has an unknown comparison")?;
            keys.push(TargetKey { name: key.left.clone(), operator, value: self.expr(&key.right, None) });
        }
        let returns = if mode.is_some() { self.new_outputs() } else { Vec::new() };
        Ok(Operation::Target(Target { dataset, mode: mode.unwrap_or(WriteMode::Append), fields, keys, returns }))
    }

    /// The one that a parameter names, or else the one that the node is named after.
    pub(super) fn dataset(&mut self) -> Dataset {
        let (name, optype) = (self.node.name.trim(), self.node.optype.to_lowercase());
        match self.take(&["dataset"]).first() {
            Some(parameter) => dataset(parameter),
            None if ["file", "xml", "excel"].iter().any(|it| optype.starts_with(it)) => Dataset::file(name),
            None => Dataset::table(Dataset::DEFAULT_NAMESPACE, name),
        }
    }

    fn join(&mut self, kind: JoinKind) -> Lowered {
        if self.inputs.len() != 2 {
            return Err(format!("a join needs two inputs, and it has {}", self.inputs.len()));
        }
        self.separate_inputs();
        let condition = self.condition(&["join", "cond"]);
        let implementation = self.node.implementation.to_lowercase();
        let (form, sorted) =
            implementation.strip_suffix("merge").map_or((&*implementation, false), |form| (form, true));
        Ok(match form.strip_prefix("lookup_").and_then(choice) {
            Some(matching) => Operation::Lookup { condition, matching, required: kind == JoinKind::Inner },
            None => {
                let narrower = choice(form).filter(|it| matches!(it, JoinKind::Semi | JoinKind::Anti));
                Operation::Join { kind: narrower.unwrap_or(kind), condition, sorted }
            }
        })
    }

    fn union(&mut self) -> Lowered {
        if self.inputs.is_empty() {
            return Err("no rows reach it".into());
        }
        let listed = self.take(&["union_attr"]);
        if listed.is_empty() {
            return Ok(self.union_by_name());
        }
        let scopes: Vec<_> = self.inputs.chunks(1).map(|rows| scope::Scope::new(rows, self.builder)).collect();
        let mut columns = Vec::new();
        for parameter in listed {
            let parts = list(&parameter.right).filter(|parts| parts.len() == scopes.len());
            let from = parts.iter().flatten().zip(&scopes).map(|(part, scope)| match part {
                ast::Expr::Identifier(name) => {
                    scope.find(&name.value, None, self.builder, self.members).first().copied().map(Some)
                }
                other => (other.to_string() == "NULL").then_some(None),
            });
            let from = from.collect::<Option<Vec<_>>>().filter(|from| !from.is_empty());
            let from = from.ok_or_else(|| format!("\"{}\" is not one attribute of each input", parameter.right))?;
            columns.push(UnionColumn { column: self.make(&parameter.left, None), from });
        }
        Ok(Operation::Union { operator: SetOperator::UnionAll, columns })
    }

    fn router(&mut self) -> Operation {
        let routing = choice(self.node.implementation).unwrap_or_default();
        let mut cases = Vec::new();
        for case in self.take(&["router_dest"]) {
            let condition = (!case.right.trim().is_empty()).then(|| self.expr(&case.right, None));
            cases.push(RouterCase { port: case.left.clone(), condition });
        }
        let mut listed: HashSet<_> = cases.iter().map(|case| case.port.clone()).collect();
        for port in self.ports.iter().filter(|port| listed.insert((*port).clone())) {
            let condition =
                (routing != Routing::RoundRobin).then(|| self.unstated(&format!("condition for \"{port}\"")));
            cases.push(RouterCase { port: port.clone(), condition });
        }
        Operation::Router { routing, cases }
    }

    fn derive(&mut self) -> Lowered {
        let node = self.node;
        let mut values = Vec::new();
        for (parameter, position) in node.parameters.iter().zip(0..).filter(|(it, _)| it.assigns()) {
            self.understood[position] = true;
            values.push((parameter.left.trim(), self.expr(&parameter.right, None)));
        }
        let assign = |(name, value)| Assignment { column: self.make(name, None), value };
        let mut assignments: Vec<_> = values.into_iter().map(assign).collect();
        if !self.has_wildcard() || !node.inputs.is_empty() {
            for column in self.new_outputs() {
                let value = self.unstated(&format!("value of \"{}\"", self.builder.flow.column(column).name));
                assignments.push(Assignment { column, value });
            }
        }
        if assignments.is_empty() && node.outputs.is_empty() {
            return Err("the file does not say what it computes".into());
        }
        let replaced: HashSet<_> = self.made.iter().map(|it| it.0.to_lowercase()).collect();
        let kept: HashSet<_> = node.outputs.iter().map(|it| it.name.to_lowercase()).collect();
        let renamed = assignments.iter().filter_map(|it| it.value.as_column()).filter(|_| node.is("Rename"));
        let renamed: HashSet<_> = renamed.collect();
        let is_dropped = |(name, column): &&(String, ColumnId)| {
            let name = name.to_lowercase();
            // A wildcard stays, since a schema that lists its members does not list the wildcard.
            let unlisted = !kept.is_empty()
                && !kept.contains(&name)
                && (name != Column::WILDCARD || node.inputs.iter().any(|it| it.name == name));
            replaced.contains(&name) || renamed.contains(column) || unlisted
        };
        let drops = self.inputs[0].columns.iter().filter(is_dropped).map(|it| it.1).collect();
        Ok(Operation::Derive { assignments, drops })
    }

    fn project(&mut self) -> Lowered {
        if self.node.parameters.is_empty() && self.node.outputs.is_empty() {
            return Err("the file does not say which attributes it keeps".into());
        }
        let mut columns = self.columns(&["project"])?;
        if self.node.parameters.is_empty() {
            let named =
                self.node.outputs.iter().map(|it| self.column(&ast::Expr::Identifier(ast::Ident::new(it.name))));
            columns = named.collect::<Lowered<_>>()?;
        }
        Ok(Operation::Project { columns: distinct(columns) })
    }

    fn aggregate(&mut self, sorted: bool) -> Lowered {
        if self.node.parameters.is_empty() {
            return Err("the file does not say how it groups".into());
        }
        let mut measures = Vec::new();
        for (parameter, position) in self.node.parameters.iter().zip(0..).filter(|(it, _)| it.assigns()) {
            let syntax = parse(&parameter.right, |parser| parser.parse_expr());
            let call =
                if let Some(ast::Expr::Function(function)) = &syntax { expression::call(function) } else { None };
            let (function, arguments, distinct) =
                call.ok_or_else(|| format!("\"{}\" is no aggregate", parameter.right))?;
            let arguments = arguments.into_iter().map(|it| self.syntax(it, None)).collect();
            let column = self.make(parameter.left.trim(), None);
            if self.builder.flow.column(column).is_wildcard() {
                return Err("an aggregate has no name".into());
            }
            measures.push(Measure { distinct, ..Measure::new(column, function, arguments) });
            self.understood[position] = true;
        }
        Ok(Operation::Aggregate { keys: self.columns(&["group"])?, measures, grouping_sets: Vec::new(), sorted })
    }

    fn sort(&mut self) -> Operation {
        let mut keys = Vec::new();
        let unknown = |value| SortKey { value, descending: false, nulls_first: false };
        for text in self.take(&["order", "sort"]).into_iter().map(Parameter::text) {
            let Some(parsed) = parse(&text, |parser| parser.parse_comma_separated(|it| it.parse_order_by_expr()))
            else {
                keys.push(unknown(self.unreadable(&text)));
                continue;
            };
            for key in parsed {
                let descending = key.options.to_string().contains("DESC");
                keys.push(SortKey {
                    value: self.syntax(&key.expr, None),
                    descending,
                    nulls_first: key.options.nulls_first.unwrap_or(false),
                });
            }
        }
        if keys.is_empty() {
            keys.push(unknown(self.unstated("order")));
        }
        Operation::Sort { keys }
    }

    fn limit(&mut self) -> Operation {
        if self.node.parameters.iter().any(|it| it.is(&["order", "sort"])) {
            let sort = self.sort();
            self.prepend(sort);
        }
        let [count, offset] = [&["limit", "top"][..], &["offset"]]
            .map(|kinds| self.take(kinds).first().map(|it| self.expr(&it.text(), None)));
        let count = count.or_else(|| offset.is_none().then(|| self.unstated("number of rows")));
        Operation::Limit { count, offset }
    }
}
