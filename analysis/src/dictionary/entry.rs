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

#[derive(Clone)]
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
#[derive(Clone)]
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

#[derive(Clone)]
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
#[derive(Clone)]
pub(super) enum Test {
    /// Any step, and the flow's border. It ties together the branches of a pattern that names no step around them.
    Tie,
    Optype(Vec<String>),
    Type {
        datastore: bool,
        operator: bool,
    },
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
    /// The ways to search for a pattern. Where no step outside its forks is named, the pivot is whatever its branches
    /// leave together or meet at.
    pub(super) fn all(mut parts: Vec<Part>) -> Vec<Self> {
        let named = parts.iter().enumerate().find_map(|(at, part)| match part {
            Part::Named(named) => Some((at, named.clone())),
            _ => None,
        });
        if let Some((at, pivot)) = named {
            let after = parts.split_off(at + 1);
            parts.truncate(at);
            reverse(&mut parts);
            return vec![Self { before: parts, pivot, after }];
        }
        let tied = |before, after| Self { before, pivot: Named { tests: vec![Test::Tie], is_outside: true }, after };
        if !parts.iter().any(|part| matches!(part, Part::Fork(_))) {
            let branch = Branch { parts, least: 1, repeats: false, alike: false };
            return vec![tied(Vec::new(), vec![Part::Fork(vec![branch])])];
        }
        // A branch that may stand alone needs nothing to tie it to.
        let mut forms = Vec::new();
        if let [Part::Fork(branches)] = &parts[..]
            && let [only @ Branch { least: ..=1, .. }] = &branches[..]
        {
            forms = Self::all(only.parts.clone());
            if !only.repeats {
                return forms;
            }
        }
        forms.push(tied(Vec::new(), parts.clone()));
        reverse(&mut parts);
        forms.push(tied(parts, Vec::new()));
        forms
    }
}

impl Part {
    /// Whether it names only steps that are no part of a match.
    pub(super) fn is_outside(&self) -> bool {
        match self {
            Self::Named(named) => named.is_outside,
            Self::Run { .. } => false,
            Self::Fork(branches) => branches.iter().flat_map(|branch| &branch.parts).all(Self::is_outside),
        }
    }
}

impl Named {
    pub(super) fn is_tie(&self) -> bool {
        matches!(self.tests[..], [Test::Tie])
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
