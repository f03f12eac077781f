//! Works out what a write changes, before anything is stored.

use std::collections::BTreeSet;
use std::sync::Arc;

use braid_store::{ChangeKind, FlowChange, StoredFile, StoredFlow, StoredMultiFlow, Write};

use super::overlay::Fetch;
use crate::error::{Code, Error, Result};
use crate::service::catalog::Catalog;
use crate::service::view::Pick;

const MAX_TAG_CHARS: usize = 200;
const MAX_TAGS: usize = 100;

pub(in crate::service) struct Plan<'a> {
    /// The estate before the write.
    pub catalog: &'a Catalog,
    pub write: Write,
    pub(super) fetch: Fetch<'a>,
    /// Only the file itself matters, so its dependants are not read again.
    pub(super) is_draft: bool,
}

impl<'a> Plan<'a> {
    pub(super) fn new(catalog: &'a Catalog, fetch: Fetch<'a>) -> Self {
        Self { catalog, fetch, is_draft: false, write: Write { revision: catalog.revision() + 1, ..Write::default() } }
    }

    /// A flow as it will be after the write.
    pub fn flow(&self, name: &str) -> Option<Arc<StoredFlow>> {
        self.write.flows.get(name).map_or(self.catalog.flows.get(name), Option::as_ref).cloned()
    }

    /// Removes a flow, and with the last flow of a file the file too.
    pub fn remove_flow(&mut self, name: &str) -> Result<()> {
        let flow = self.catalog.flows.get(name).ok_or_else(|| Error::no_flow(name))?;
        if self.catalog.flows_of(&flow.path).len() == 1 {
            return self.remove_files(std::slice::from_ref(&flow.path));
        }
        let mut file = StoredFile::clone(&self.catalog.files[&flow.path]);
        file.removed_flows.insert(name.to_owned());
        self.write.files.insert(flow.path.clone(), Some(Arc::new(file)));
        self.drop_flow(flow);
        Ok(())
    }

    pub fn remove_files(&mut self, paths: &[Arc<str>]) -> Result<()> {
        if let Some(path) = paths.iter().find(|path| !self.catalog.files.contains_key(*path)) {
            return Err(Code::NotFound.because(format!("there is no file \"{path}\"")));
        }
        self.change_files(Vec::new(), paths).map(drop)
    }

    pub fn tag(&mut self, name: &str, add: &[String], remove: &[String]) -> Result<Arc<StoredFlow>> {
        let flow = self.flow(name).ok_or_else(|| Error::no_flow(name))?;
        let tags: BTreeSet<_> = flow.tags.iter().chain(add).filter(|tag| !remove.contains(tag)).cloned().collect();
        if tags == flow.tags {
            return Ok(flow);
        }
        if tags.iter().any(|tag| tag.trim().is_empty() || tag.chars().count() > MAX_TAG_CHARS) {
            return Err(Code::InvalidInput.because(format!("a tag holds 1 to {MAX_TAG_CHARS} characters")));
        }
        if tags.len() > MAX_TAGS {
            return Err(Code::LimitExceeded.because(format!("a flow has at most {MAX_TAGS} tags")));
        }
        let change = (flow.created < self.write.revision).then_some(ChangeKind::Tagged);
        self.put_flow(StoredFlow { tags, since: self.write.revision, ..StoredFlow::clone(&flow) }, change);
        self.flow(name).ok_or_else(|| Error::no_flow(name))
    }

    /// Gives a multi-flow, which is created if new, a version with or without a requirement.
    pub fn set_member(&mut self, multi_flow: &str, flow: &StoredFlow, member: bool) {
        self.set_membership(multi_flow, &flow.name, member);
        self.log(flow, if member { ChangeKind::Integrated } else { ChangeKind::Withdrawn });
    }

    /// A requirement's pick leaves with it.
    fn set_membership(&mut self, multi_flow: &str, flow: &Arc<str>, member: bool) {
        let requirements = &mut self.next_version(multi_flow).requirements;
        let is_change = if member { requirements.insert(flow.clone()) } else { requirements.remove(flow) };
        if is_change {
            let memberships = self.write.memberships.entry(multi_flow.to_owned()).or_default();
            if memberships.remove(flow).is_none() {
                memberships.insert(flow.clone(), member);
            }
        }
        if !member {
            self.set_setting::<Pick>(&Pick::key(multi_flow, flow), None);
        }
    }

    /// Carries changes and removals of flows into the multi-flows that hold them.
    pub(super) fn follow_members(&mut self) {
        let kinds = [ChangeKind::Changed, ChangeKind::Resolved, ChangeKind::Removed];
        let changes: Vec<_> =
            self.write.changes.iter().filter(|change| kinds.contains(&change.kind)).cloned().collect();
        for (name, multi_flow) in &self.catalog.multi_flows {
            for change in changes.iter().filter(|change| multi_flow.requirements.contains(&change.flow)) {
                self.next_version(name);
                if change.kind == ChangeKind::Removed {
                    self.set_membership(name, &change.flow, false);
                }
            }
        }
    }

    pub(super) fn put_flow(&mut self, flow: StoredFlow, change: Option<ChangeKind>) {
        change.into_iter().for_each(|kind| self.log(&flow, kind));
        self.write.flows.insert(flow.name.clone(), Some(Arc::new(flow)));
    }

    pub(super) fn drop_flow(&mut self, flow: &StoredFlow) {
        self.log(flow, ChangeKind::Removed);
        self.forget_refactored(&flow.name);
        self.forget_adoptions(&flow.name);
        self.write.flows.insert(flow.name.clone(), None);
    }

    fn log(&mut self, flow: &StoredFlow, kind: ChangeKind) {
        self.write.changes.push(FlowChange { flow: flow.name.clone(), kind, version: flow.version });
    }

    pub(super) fn next_version(&mut self, name: &str) -> &mut StoredMultiFlow {
        let (old, revision) = (self.catalog.multi_flows.get(name), self.write.revision);
        Arc::make_mut(self.write.multi_flows.entry(name.to_owned()).or_insert_with(|| {
            let version = old.map_or(0, |old| old.version) + 1;
            let requirements = old.map(|old| old.requirements.clone()).unwrap_or_default();
            Arc::new(StoredMultiFlow { name: name.to_owned(), version, revision, requirements })
        }))
    }
}
