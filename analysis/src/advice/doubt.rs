//! Why something that lineage shows to be independent may not be.

use std::fmt;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Doubt {
    pub kind: DoubtKind,
    /// The step, callee, dataset or other task that it is about.
    pub subject: String,
    /// The called flow that it lies in.
    pub within: Option<String>,
}

/// The gravest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum DoubtKind {
    Cycle,
    MissingCallee,
    OpaqueStep,
    NotFollowed,
    GuessedCallee,
    UnknownExpression,
    RunTimeName,
    FilePattern,
    OtherSpelling,
    AssumedOrder,
}

impl Doubt {
    pub(super) fn new(kind: DoubtKind, subject: impl ToString) -> Self {
        Self { kind, subject: subject.to_string(), within: None }
    }
}

impl fmt::Display for Doubt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let subject = &self.subject;
        match self.kind {
            DoubtKind::Cycle => {
                write!(f, "it and \"{subject}\" each need what the other leads to, so their order is a guess")
            }
            DoubtKind::MissingCallee => write!(f, "the callee \"{subject}\" is missing, and may touch anything"),
            DoubtKind::OpaqueStep => write!(f, "the step \"{subject}\" is opaque, and may touch anything"),
            DoubtKind::NotFollowed => write!(f, "the budget ended before \"{subject}\" was looked into"),
            DoubtKind::GuessedCallee => write!(f, "the callee \"{subject}\" is a guess"),
            DoubtKind::UnknownExpression => write!(f, "the step \"{subject}\" holds code that is not understood"),
            DoubtKind::RunTimeName => write!(f, "the name of {subject} is only known at run time"),
            DoubtKind::FilePattern => write!(f, "{subject} may take in files that others write"),
            DoubtKind::OtherSpelling => write!(f, "{subject} may also be used under another name"),
            DoubtKind::AssumedOrder => write!(f, "nothing says in which order it and {subject}"),
        }?;
        self.within.iter().try_for_each(|flow| write!(f, " (in {flow})"))
    }
}
