//! An entry of the dictionary: a pattern, and the BPMN that stands for it.

use std::cmp::Reverse;

use braid_schema::notation::{Mapping, Naming, SubProcess};
use regex::Regex;

use super::Fault;
use super::traits::Trait;

pub struct Entry {
    pub name: String,
    /// Its name for readers.
    pub title: String,
    pub description: String,
    /// As it was written.
    pub json: String,
    pub is_built_in: bool,
    pub(super) priority: i32,
    /// The ways in which the pattern can be built. A direct mapping has one, of one step.
    pub(super) forms: Vec<Form>,
    pub(super) white_list: Vec<Tests>,
    pub(super) black_list: Vec<Tests>,
    /// The named steps that write or look up a table all use the same one.
    pub(super) same_table: bool,
    pub(super) meaning: Meaning,
    /// The operation types that it names and Braid does not have, each with the fault that it is if no entry defines it.
    pub(super) own_optypes: Vec<(String, Fault)>,
}

pub(super) enum Meaning {
    Direct(Mapping),
    Composite { name: Naming, sub_process: Option<SubProcess> },
}

/// A pattern, cut at its first named step. The search starts there and goes both ways.
pub(super) struct Form {
    /// From the pivot back to the start, in every branch too.
    pub(super) before: Vec<Part>,
    pub(super) pivot: Named,
    pub(super) after: Vec<Part>,
}

pub(super) enum Part {
    Named(Named),
    /// Any number of steps in a row, up to `most`.
    Run {
        through: Wildcard,
        most: usize,
    },
    Fork(Vec<Branch>),
}

/// Exactly one step.
pub(super) struct Named {
    pub(super) tests: Tests,
    /// It must be there, and is no part of the match.
    pub(super) is_outside: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Wildcard {
    WhiteList,
    AnyType,
    /// The other steps that the same step of the file became.
    SameStep,
}

pub(super) struct Branch {
    pub(super) parts: Vec<Part>,
    pub(super) least: usize,
    /// It takes every branch that fits, and not just one.
    pub(super) repeats: bool,
    /// The repeats must all do the same.
    pub(super) alike: bool,
}

/// All must hold.
pub(super) type Tests = Vec<Test>;

/// Holds if the step has any of the values.
pub(super) enum Test {
    Optype(Vec<String>),
    Type { datastore: bool, operator: bool },
    Implementation(Vec<String>),
    Trait(Vec<Trait>),
    VendorType(Regex),
    StepName(Regex),
    Dataset(Regex),
}

impl Entry {
    /// Whether it names a group of steps, and is not the direct mapping of one.
    pub fn is_composite(&self) -> bool {
        matches!(self.meaning, Meaning::Composite { .. })
    }

    /// The least wins: that of the highest priority, and then a user's.
    pub(super) fn precedence(&self) -> (Reverse<i32>, bool) {
        (Reverse(self.priority), self.is_built_in)
    }
}

impl Form {
    /// `None` if no step outside the forks is named.
    pub(super) fn new(mut parts: Vec<Part>) -> Option<Self> {
        let first = parts.iter().position(|part| matches!(part, Part::Named(_)))?;
        let after = parts.split_off(first + 1);
        let Part::Named(pivot) = parts.pop()? else { return None };
        reverse(&mut parts);
        Some(Self { before: parts, pivot, after })
    }
}

fn reverse(parts: &mut [Part]) {
    parts.reverse();
    for part in parts {
        if let Part::Fork(branches) = part {
            branches.iter_mut().for_each(|branch| reverse(&mut branch.parts));
        }
    }
}
