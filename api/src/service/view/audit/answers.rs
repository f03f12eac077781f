//! What a view answered, in a few bytes for each question.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{Debug, Display};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

/// Words that ask about a subject, such as `the callers of`.
type Question = &'static str;

#[derive(Default)]
pub(super) struct Answers {
    given: BTreeMap<(Question, String), u64>,
    /// The questions that a budget left open for some subject.
    cut_short: BTreeSet<Question>,
}

impl Answers {
    /// Answers are equal if they print alike. A second one adds to the first, so that what is listed twice shows.
    pub fn give(&mut self, question: Question, subject: impl Display, answer: impl Debug) {
        let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(format!("{answer:?}"));
        let sum = self.given.entry((question, subject.to_string())).or_default();
        *sum = sum.wrapping_add(hash);
    }

    /// Where a budget ends depends on a view's history, so an answer that it cut short is compared with none.
    pub fn give_unless_cut(&mut self, is_cut: bool, question: Question, subject: impl Display, answer: impl Debug) {
        if is_cut { self.leave_open(question) } else { self.give(question, subject, answer) }
    }

    /// Notes that some subjects of a question may be missing.
    pub fn leave_open(&mut self, question: Question) {
        self.cut_short.insert(question);
    }

    /// The questions that the two answer differently, or that one answers and the other should have.
    pub fn differences(&self, other: &Self) -> Vec<String> {
        let asked: BTreeSet<_> = self.given.keys().chain(other.given.keys()).collect();
        let differing = asked.into_iter().filter(|asked| match (self.given.get(*asked), other.given.get(*asked)) {
            (Some(here), Some(there)) => here != there,
            (None, _) => !self.cut_short.contains(asked.0),
            (_, None) => !other.cut_short.contains(asked.0),
        });
        differing.map(|(question, subject)| format!("{question} {subject}")).collect()
    }
}
