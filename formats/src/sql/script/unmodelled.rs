//! Keeps what makes no step and still bears on the result, as the settings of the steps nearest to it.

use std::collections::{HashMap, HashSet};

use braid_schema::{Operation, Step};

use crate::sql::dialect::Rules;
use crate::sql::syntax::unmodelled::{column_definitions, diverts, effect, file_options, plainly};
use crate::sql::syntax::{Command, Condition, Node, Statement, made_tables};
use crate::table_key;

#[derive(Default)]
pub(super) struct Unmodelled {
    /// The tables that the script makes. Dropping one of them is a part of replacing it, or tidying up.
    made: HashSet<String>,
    /// By table, what its `CREATE TABLE` lists, until a step writes it.
    definitions: HashMap<String, String>,
    /// What has been passed since the last statement that made steps.
    passed: Vec<String>,
    /// Some of that may keep later statements from running in full.
    diverts: bool,
}

impl Unmodelled {
    pub fn of(nodes: &[Node<'_>]) -> Self {
        Self { made: made_tables(nodes), ..Self::default() }
    }

    /// `steps` are those that the statement made.
    pub fn statement(&mut self, statement: &Statement<'_>, steps: &mut [Step], rules: Rules) {
        let Statement { tokens, commands: Ok(commands) } = statement else { return self.hand_over("before", steps) };
        if commands.is_empty() {
            let effect = effect(tokens, rules);
            self.diverts |= effect.is_some() && diverts(tokens);
            self.passed.extend(effect);
        }
        for command in commands {
            match command {
                Command::Drop(table) if !self.made.contains(&table.key()) => {
                    self.passed.push(format!("drop {}", table.to_string().to_lowercase()));
                }
                Command::Create(create) if create.query.is_none() && commands.len() == 1 => {
                    self.definitions.extend(column_definitions(tokens).map(|text| (create.name.key(), text)));
                }
                _ => {}
            }
            if let Some((step, options)) = steps.last_mut().zip(file_options(command, tokens)) {
                step.settings.insert("options".to_owned(), options);
            }
        }
        for step in steps.iter_mut() {
            if let Operation::Target(target) = &step.operation
                && let Some(text) = self.definitions.remove(&table_key(&target.dataset.name))
            {
                step.settings.insert("definition".to_owned(), text);
            }
        }
        self.hand_over("before", steps);
    }

    /// Whether anything has been passed that no step holds yet.
    pub fn is_pending(&self) -> bool {
        !self.passed.is_empty()
    }

    pub fn position(&self) -> usize {
        self.passed.len()
    }

    /// Puts a branch that makes no steps around what has been passed since `start`, if anything has.
    pub fn branch(&mut self, start: usize, condition: &Condition<'_>) {
        if start < self.passed.len() {
            let body = self.passed.split_off(start).join(", ");
            self.passed.push(match condition {
                Condition::Expression(tokens) | Condition::Other(tokens) => {
                    format!("if {} then {body}", plainly(tokens))
                }
                Condition::Otherwise => format!("else {body}"),
            });
        }
    }

    /// Gives what has been passed to the last of these steps. `side` says on which side of it that stands.
    pub fn hand_over(&mut self, side: &str, steps: &mut [Step]) {
        if let Some(step) = steps.last_mut().filter(|_| !self.passed.is_empty()) {
            let diverts = std::mem::take(&mut self.diverts);
            // After the last step, only an unconditional rollback still changes a table.
            let is_jump = if side == "after" { self.passed.iter().any(|it| it == "rollback") } else { diverts };
            let name = if is_jump { format!("jump {side} it") } else { format!("{side} it") };
            step.settings.insert(name, std::mem::take(&mut self.passed).join("; "));
        }
    }
}
