//! The steps that decide what runs: calls of routines and of files, and the routers of branches and loops.

use braid_schema::{Call, Expr, Operation, RouterCase, Routing, StepId};
use sqlparser::ast;

use super::{Lowering, Outcome, unknown};
use crate::estate::precedence;
use crate::file_key;
use crate::sql::catalog::Callee;
use crate::sql::name::{Name, same, variable_name};
use crate::sql::syntax::{Argument, Invocation};

impl Lowering<'_, '_> {
    /// `SELECT routine(...)`, which is how PostgreSQL runs a function for its effects.
    pub fn routine_in(&self, query: &ast::Query) -> Option<Invocation> {
        let select = query.body.as_select().filter(|select| select.from.is_empty())?;
        let [ast::SelectItem::UnnamedExpr(ast::Expr::Function(call))] = &select.projection[..] else { return None };
        let ast::FunctionArguments::List(list) = &call.args else { return None };
        let routine = Name::from(&call.name);
        self.catalog.routine(&routine, &mut Vec::new())?;
        let argument = |value: &ast::Expr| Argument { name: None, value: value.clone(), is_output: false };
        let arguments = super::function::arguments(&list.args).into_iter().map(argument).collect();
        Some(Invocation { routine, arguments, gives_rows: false })
    }

    /// The call is the last step. Gives the callee, if the estate has it.
    pub fn call_routine(&mut self, routine: &Name, arguments: &[Argument]) -> Outcome<Option<Callee>> {
        let found = self.catalog.routine(routine, &mut self.notes);
        self.catalog.renewed.clear();
        self.block(|this| {
            let mut call = Call { missing: found.is_none(), ..Call::default() };
            for (position, Argument { name, value, .. }) in arguments.iter().enumerate() {
                let declared = found.as_ref().and_then(|it| it.definition.columns.get(position)).map(|it| &it.name);
                let name = name
                    .as_ref()
                    .or(declared)
                    .map_or_else(|| (position + 1).to_string(), |it| variable_name(it).to_owned());
                call.arguments.insert(name, this.expr(value)?);
            }
            call.callee = found.as_ref().map_or_else(|| routine.to_string(), Callee::flow);
            let input = this.input_for(call.arguments.values());
            this.add(Operation::Call(call), input);
            Ok(found)
        })
    }

    pub(super) fn include(&mut self, reference: &str) {
        let mut reference = reference.replace('\\', "/");
        if !file_key(&reference).contains('.') {
            reference.push_str(".sql");
        }
        let shared = |path: &str| path.rsplit('/').zip(reference.rsplit('/')).take_while(|(a, b)| same(a, b)).count();
        let paths = self.catalog.estate.paths(&file_key(&reference));
        let found =
            paths.iter().min_by_key(|path| (std::cmp::Reverse(shared(path)), precedence(self.catalog.path, path)));
        let call = Call { missing: found.is_none(), callee: found.unwrap_or(&reference).clone(), ..Call::default() };
        self.add(Operation::Call(call), []);
    }

    /// A router for a branch or loop. A case is a port and its condition, which is `Err` where it is no expression.
    pub fn router(&mut self, cases: &[(String, Option<Result<ast::Expr, String>>)]) -> Outcome<StepId> {
        self.block(|this| {
            let mut lowered = Vec::new();
            for (port, condition) in cases {
                let condition = match condition {
                    Some(Ok(condition)) => Some(this.expr(condition)?),
                    Some(Err(text)) => Some(unknown(text, Vec::new())),
                    None => None,
                };
                lowered.push(RouterCase { port: port.clone(), condition });
            }
            let input = this.input_for(lowered.iter().flat_map(|case| &case.condition));
            Ok(this.add(Operation::Router { routing: Routing::First, cases: lowered }, input))
        })
    }

    /// One row with the sub-queries and variables of these values, if they have any.
    fn input_for<'x>(&mut self, values: impl IntoIterator<Item = &'x Expr>) -> Option<StepId> {
        let columns: Vec<_> = values.into_iter().flat_map(Expr::columns).collect();
        let start = (!columns.is_empty()).then(|| self.one_row())?;
        Some(self.provide(start, columns))
    }
}
