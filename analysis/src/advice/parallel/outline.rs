//! A schedule as indented lines.

use super::Schedule;
use crate::advice::plan::Plan;

impl Schedule {
    /// A task with doubts ends in ` (?)`.
    pub fn outline(&self) -> Vec<String> {
        let mut lines = Vec::new();
        self.write(&self.plan, 0, &mut lines);
        lines
    }

    fn write(&self, plan: &Plan, depth: usize, lines: &mut Vec<String>) {
        let line = |depth: usize, text: String| "  ".repeat(depth) + &text;
        match plan {
            Plan::Task(task) => {
                let mark = if self.tasks[*task].doubts.is_empty() { "" } else { " (?)" };
                let when = if self.tasks[*task].is_shared_handler { ", only after a failure" } else { "" };
                lines.push(line(depth, format!("{}{when}{mark}", self.tasks[*task].name)));
            }
            Plan::List(plans) => plans.iter().for_each(|plan| self.write(plan, depth, lines)),
            Plan::Fork { lanes, .. } => {
                lines.push(line(depth, "at once:".to_owned()));
                for (lane, number) in lanes.iter().zip(1..) {
                    lines.push(line(depth + 1, format!("lane {number}:")));
                    self.write(lane, depth + 2, lines);
                }
            }
            Plan::Switch { decision, paths } => {
                for path in paths {
                    lines.push(line(depth, format!("if \"{}\" gives {}:", self.tasks[*decision].name, path.port)));
                    self.write(&path.body, depth + 1, lines);
                }
            }
            Plan::Loop { lanes, body, .. } => {
                let how =
                    if lanes.count == 1 { "in turn".to_owned() } else { format!("shared among {} lanes", lanes.count) };
                lines.push(line(depth, format!("rounds, {how}:")));
                self.write(body, depth + 1, lines);
            }
        }
    }
}
