//! Finds the datasets that a what-if names.

use std::collections::BTreeMap;
use std::sync::Arc;

use braid_analysis::cost::WhatIf;
use braid_analysis::lineage::References;
use braid_schema::Dataset;
use braid_store::StoredFlow;

use super::Question;
use crate::error::{Code, Result};
use crate::service::view::ambiguous;

/// How many datasets a refusal offers.
const LISTED: usize = 8;

/// A dataset that none of the flows reads is refused, since the answer would look as if its size did not matter.
pub(super) fn what_if<'a>(question: &Question, flows: impl Iterator<Item = &'a Arc<StoredFlow>>) -> Result<WhatIf> {
    let mut what_if = WhatIf { scale: question.scale.unwrap_or(1.0), ..WhatIf::default() };
    if question.sizes.is_empty() {
        return Ok(what_if);
    }
    let read: BTreeMap<_, _> = flows.flat_map(|it| References::of(&it.model).reads).map(|it| (it.key(), it)).collect();
    for (name, namespace, rows) in &question.sizes {
        let is_meant = |dataset: &&Dataset| {
            namespace.iter().all(|it| it.to_lowercase() == dataset.namespace.to_lowercase())
                && (dataset.name == *name || dataset.key().name == name.to_lowercase())
        };
        match read.values().filter(is_meant).collect::<Vec<_>>()[..] {
            [only] => _ = what_if.rows.insert(only.key(), *rows as f64),
            [] => {
                let mut names: Vec<_> = read.values().take(LISTED).map(|it| it.name.as_str()).collect();
                names.extend((read.len() > LISTED).then_some("and more").or(read.is_empty().then_some("nothing")));
                let message = format!("the flow does not read \"{name}\"; it reads {}", names.join(", "));
                return Err(Code::InvalidInput.because(message));
            }
            ref several => return Err(ambiguous(name, several)),
        }
    }
    Ok(what_if)
}
