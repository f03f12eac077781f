//! The BPMN pattern dictionary that users edit: the built-in entries, with their changes kept as settings.

mod holdings;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use braid_analysis::dictionary::{Dictionary, Entry, Fault, read};
use braid_store::{Event, Revision};
pub(crate) use holdings::Holding;
use serde::{Deserialize, Serialize};

use super::settings::Setting;
use super::view::View;
use super::write::Plan;
use super::{Service, compute, count};
use crate::error::{Code, Error, Result};

const MAX_CHANGES: usize = 200;

/// What a user made of the entry of one name.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Change {
    /// The entry's JSON.
    Set(String),
    /// Only a built-in entry needs this to be gone.
    Removed,
}

impl Setting for Change {
    const KIND: &str = "dictionary entry";
}

type Changes = BTreeMap<String, Change>;

#[derive(Default)]
pub(super) struct Matches {
    /// The dictionary that was last asked for, with the changes that it was made of.
    latest: Mutex<Option<(Changes, Arc<Dictionary>)>>,
    holdings: View<holdings::Holdings>,
}

impl Matches {
    pub async fn forget(&self) {
        *self.holdings.write().await = Default::default();
    }
}

impl Service {
    /// As it is now, or as it was at a revision.
    pub async fn dictionary(&self, as_of: Option<Revision>) -> Result<Arc<Dictionary>> {
        let changes = self.settings::<Change>(as_of).await?;
        let latest = || self.dictionary.latest.lock().expect("nothing fails while it is held");
        if let Some((_, known)) = latest().as_ref().filter(|(made_of, _)| *made_of == changes) {
            return Ok(known.clone());
        }
        let (dictionary, changes) = compute(move |_| (changed(&changes), changes)).await?;
        let dictionary = Arc::new(dictionary?);
        *latest() = Some((changes, dictionary.clone()));
        Ok(dictionary)
    }

    /// Adds the entries in one write, each in place of any of its name. If one is refused, all are.
    pub async fn set_dictionary_entries(self: &Arc<Self>, json: String) -> Result<Vec<Arc<Entry>>> {
        let entries: Vec<_> =
            compute(move |_| read(&json)).await?.map_err(refusal)?.into_iter().map(Arc::new).collect();
        let writing = self.write(move |plan| {
            entries.iter().for_each(|it| plan.set_setting(&it.name, Some(&Change::Set(it.json.clone()))));
            let changes = plan.settings::<Change>()?;
            if changes.len() > MAX_CHANGES {
                let limit = format!("at most {MAX_CHANGES} entries can be added, replaced or removed");
                return Err(Code::LimitExceeded.because(limit));
            }
            let dictionary = changed(&changes)?;
            for name in entries.iter().map(|entry| &entry.name) {
                let mut all = dictionary.entries().chain(Dictionary::built_in().entries()).map(|entry| &entry.name);
                if let Some(other) = all.find(|other| *other != name && other.eq_ignore_ascii_case(name)) {
                    let advice =
                        format!("\"{name}\" differs from \"{other}\" only in case: spell it so to replace that");
                    return Err(Code::InvalidInput.because(advice));
                }
            }
            entries.iter().try_for_each(|entry| dictionary.check(entry)).map_err(refusal)?;
            if entries.len() > 1 {
                plan.write.summary = format!("set {} of the dictionary", count(entries.len(), "pattern"));
            }
            Ok(entries)
        });
        Ok(writing.await?.value)
    }

    pub async fn remove_dictionary_entry(self: &Arc<Self>, name: String) -> Result<Event> {
        let missing = no_entry(&name);
        let removal = Dictionary::built_in().get(&name).map(|_| Change::Removed);
        self.write(move |plan| change(plan, "removed", &name, removal)).await?.event.ok_or(missing)
    }

    /// Gives a built-in entry that was replaced or removed its own meaning back.
    pub async fn restore_dictionary_entry(self: &Arc<Self>, name: String) -> Result<Event> {
        if Dictionary::built_in().get(&name).is_none() {
            return Err(Code::NotFound.because(format!("no built-in entry is named \"{name}\"")));
        }
        let unchanged = Code::Conflict.because(format!("the entry \"{name}\" is as it was built in"));
        self.write(move |plan| change(plan, "restored", &name, None)).await?.event.ok_or(unchanged)
    }
}

fn change(plan: &mut Plan<'_>, verb: &str, name: &str, change: Option<Change>) -> Result<()> {
    plan.set_setting(name, change.as_ref());
    plan.write.summary = format!("{verb} the {} {name}", Change::KIND);
    Ok(())
}

fn changed(changes: &Changes) -> Result<Dictionary> {
    let mut dictionary = Dictionary::built_in().clone();
    for (name, change) in changes {
        let Change::Set(json) = change else {
            dictionary.remove(name);
            continue;
        };
        let unreadable = |fault| Code::Internal.because(format!("the stored entry \"{name}\" cannot be read: {fault}"));
        read(json).map_err(unreadable)?.into_iter().for_each(|entry| dictionary.insert(Arc::new(entry)));
    }
    Ok(dictionary)
}

fn refusal(fault: Fault) -> Error {
    Code::InvalidInput.because(fault)
}

fn no_entry(name: &str) -> Error {
    Code::NotFound.because(match Dictionary::built_in().get(name) {
        Some(_) => format!("the entry \"{name}\" was removed, and can be restored"),
        None => format!("the dictionary has no entry \"{name}\""),
    })
}
