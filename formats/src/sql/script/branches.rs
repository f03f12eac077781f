//! Branches and loops, as routers whose ports the statements inside them wait for.

use braid_schema::{Edge, StepId};

use super::Writer;
use super::texts::Texts;
use crate::sql::lower::Lowering;
use crate::sql::name::{Name, among};
use crate::sql::syntax::{Condition, Node, Token, line, parse_expression, spell, touched_tables};

type Case<'a> = (Condition<'a>, Vec<Node<'a>>);

impl Writer<'_, '_> {
    pub(super) fn choice(&mut self, head: &[Token], cases: &[Case<'_>], repeats: bool) {
        let Some((router, ports)) = self.router(head, cases, repeats) else { return };
        let outer = self.catalog.guard.clone();
        self.branches(cases, |this, position, (_, body)| {
            this.catalog.guard = Some((router, ports[position].clone()));
            this.nodes(body);
        });
        self.catalog.guard = outer;
        if let Some(&last) = self.ends.last().filter(|last| repeats && **last > router) {
            self.builder.flow.edges.push(Edge { back: true, ..Edge::control(last, router) });
        }
    }

    /// A choice that decides about no step, such as a check that raises an error.
    pub(super) fn idle_choice(&mut self, head: &[Token], cases: &[Case<'_>]) {
        self.idle_router(head, cases);
        self.branches(cases, |this, _, (condition, body)| {
            let start = this.unmodelled.position();
            this.nodes(body);
            this.unmodelled.branch(start, condition);
        });
    }

    /// Adds a router that leads nowhere, if a condition reads a table.
    pub(super) fn idle_router(&mut self, head: &[Token], cases: &[Case<'_>]) {
        let reads = |(condition, _): &Case<'_>| match condition {
            Condition::Expression(tokens) => !touched_tables(tokens, self.catalog.rules).0.iter().all(is_engines_own),
            _ => false,
        };
        if cases.iter().any(reads) && self.has_room(1) {
            let router = self.router(head, cases, false);
            self.ends.extend(router.map(|(step, _)| step));
        }
    }

    /// Adds the router, and gives it with its ports.
    fn router(&mut self, head: &[Token], cases: &[Case<'_>], repeats: bool) -> Option<(StepId, Vec<String>)> {
        let port = |position: usize, condition: &Condition<'_>| match condition {
            Condition::Otherwise => "else".to_owned(),
            _ if repeats => "repeat".to_owned(),
            _ if position == 0 => "then".to_owned(),
            _ => format!("case {}", position + 1),
        };
        let ports: Vec<_> =
            cases.iter().enumerate().map(|(position, (condition, _))| port(position, condition)).collect();
        for understands in [true, false] {
            let condition = |(condition, _): &(Condition<'_>, _)| match condition {
                Condition::Expression(tokens) if understands => {
                    Some(parse_expression(tokens, self.catalog.rules).map_err(|_| spell(tokens)))
                }
                Condition::Expression(tokens) | Condition::Other(tokens) => Some(Err(spell(tokens))),
                Condition::Otherwise => None,
            };
            let conditions: Vec<_> = ports.iter().cloned().zip(cases.iter().map(condition)).collect();
            let mut lowering = Lowering::new(&mut self.catalog);
            let part = lowering.router(&conditions).map(|_| lowering.finish());
            let part = part.and_then(|part| self.functions(head).map(|()| part));
            let part = part.ok().filter(|(part, _)| self.has_room(part.flow.steps.len()));
            if part.is_some_and(|part| self.append(part, line(head)).is_ok()) {
                break;
            }
        }
        Some((self.ends.pop()?, ports))
    }

    /// Writes each case. The strings in variables are then those of any case.
    fn branches(&mut self, cases: &[Case<'_>], mut write: impl FnMut(&mut Self, usize, &Case<'_>)) {
        if !self.effort.spend(self.texts.size() * cases.len()) {
            self.texts = Texts::default();
        }
        let before = self.texts.clone();
        let takes_one = cases.iter().any(|(condition, _)| matches!(condition, Condition::Otherwise));
        let mut after = (!takes_one).then(|| before.clone());
        for (position, case) in cases.iter().enumerate() {
            write(self, position, case);
            let texts = std::mem::replace(&mut self.texts, before.clone());
            match &mut after {
                Some(after) => after.unite(texts),
                None => after = Some(texts),
            }
        }
        self.texts = after.unwrap_or(before);
    }
}

/// Scripts ask these whether an object exists, before they create or drop it.
fn is_engines_own(table: &Name) -> bool {
    let name = table.last().to_lowercase();
    table
        .0
        .iter()
        .any(|part| among(&part.value, "sys information_schema pg_catalog msdb sysobjects syscolumns sysindexes"))
        || name.starts_with("pg_")
}
