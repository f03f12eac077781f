//! An explanation as lines of text.

use std::fmt;

use super::{Change, Difference, Explanation, Link, StepSummary};
use crate::similarity::Aspect;

/// The most characters of one text that are printed.
const MAX_SHOWN_CHARS: usize = 120;
/// The most differences that are printed for one step.
const MAX_SHOWN_DIFFERENCES: usize = 12;
/// A drawn step with SQL in it becomes many steps of one name. More than this many share a line.
const MAX_SHOWN_PARTS: usize = 5;

/// A line for each finding, with `~` for changed, `-` for only here and `+` for only there.
impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { unchanged, changed, removed, added, .. } = self;
        writeln!(
            f,
            "steps: {unchanged} the same, {} changed, {} removed, {} added",
            changed.len(),
            removed.len(),
            added.len()
        )?;
        for Change { here, there, differences } in changed {
            let renamed = if here.name == there.name { String::new() } else { format!(", there \"{}\"", there.name) };
            writeln!(f, "~ {} \"{}\"{renamed}", here.label, here.name)?;
            let lines: Vec<_> = differences.chunk_by(share_a_line).collect();
            for line in lines.iter().take(MAX_SHOWN_DIFFERENCES) {
                let texts = line.iter().filter_map(|it| it.here.as_deref().or(it.there.as_deref()));
                match line {
                    [only] => writeln!(f, "    {only}")?,
                    _ => {
                        let (sign, aspect) = (if line[0].here.is_some() { '-' } else { '+' }, line[0].aspect);
                        let texts = excerpt(&texts.collect::<Vec<_>>().join(", "), 0);
                        writeln!(f, "    {sign} {} {aspect}s: {texts}", line.len())?;
                    }
                }
            }
            if lines.len() > MAX_SHOWN_DIFFERENCES {
                writeln!(
                    f,
                    "    and {} more",
                    lines[MAX_SHOWN_DIFFERENCES..].iter().map(|it| it.len()).sum::<usize>()
                )?;
            }
        }
        for (sign, steps, links) in [('-', removed, &self.removed_links), ('+', added, &self.added_links)] {
            for parts in steps.chunk_by(|a, b| a.name == b.name) {
                if parts.len() > MAX_SHOWN_PARTS {
                    let labels: Vec<_> = parts.iter().map(|part| &*part.label).collect();
                    let labels = excerpt(&labels.join(", "), 0);
                    writeln!(f, "{sign} {} steps of \"{}\": {labels}", parts.len(), parts[0].name)?;
                    continue;
                }
                for StepSummary { label, name, summary, .. } in parts {
                    writeln!(f, "{sign} {label} \"{name}\"{}{summary}", if summary.is_empty() { "" } else { ": " })?;
                }
            }
            for Link { from, to, label } in links {
                writeln!(f, "{sign} link from \"{}\" to \"{}\": {}", from.name, to.name, label.replace('"', ""))?;
            }
        }
        Ok(())
    }
}

/// Columns or keys that only one side has are listed together.
fn share_a_line(a: &Difference, b: &Difference) -> bool {
    let kind = |it: &Difference| (it.aspect, it.here.is_some(), it.there.is_some());
    kind(a) == kind(b) && matches!(a.aspect, Aspect::Column | Aspect::Key) && a.here.is_some() != a.there.is_some()
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.here, &self.there) {
            (Some(here), Some(there)) => {
                let shared = here.chars().zip(there.chars()).take_while(|(a, b)| a == b).count();
                write!(f, "~ {} {}  ->  {}", self.aspect, excerpt(here, shared), excerpt(there, shared))
            }
            (_, Some(there)) if self.aspect == Aspect::Use => write!(f, "~ {there}"),
            (Some(here), None) => write!(f, "- {} {}", self.aspect, excerpt(here, 0)),
            (None, there) => write!(f, "+ {} {}", self.aspect, excerpt(there.as_deref().unwrap_or_default(), 0)),
        }
    }
}

/// One line of limited length that shows the character at `focus`.
pub(in crate::similarity) fn excerpt(text: &str, focus: usize) -> String {
    let skipped = if focus < MAX_SHOWN_CHARS * 3 / 4 { 0 } else { focus - MAX_SHOWN_CHARS / 3 };
    let mut rest = text.chars().skip(skipped).map(|letter| if letter.is_control() { ' ' } else { letter });
    let shown: String = rest.by_ref().take(MAX_SHOWN_CHARS).collect();
    format!("{}{shown}{}", if skipped > 0 { "…" } else { "" }, if rest.next().is_some() { "…" } else { "" })
}
