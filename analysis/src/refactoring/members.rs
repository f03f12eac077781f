//! The flows of one search, each known by its position among them.

use std::collections::BTreeMap;
use std::ops::Index;
use std::sync::{Arc, OnceLock};

use braid_schema::Flow;

use super::align::Marks;
use super::host::Host;
use super::outline::Outline;

/// In the order of their names.
#[derive(Clone)]
pub(super) struct Members(Arc<[(Arc<str>, Arc<Outlined>)]>);

pub(super) struct Outlined {
    pub flow: Arc<Flow>,
    pub outline: Outline,
    /// By part. Only a flow with alike parts needs them.
    pub marks: OnceLock<Vec<Marks>>,
}

/// The members, each prepared for cutting when it is first needed.
pub(super) struct Hosts<'a> {
    pub members: &'a Members,
    hosts: Vec<OnceLock<Host<'a>>>,
}

impl Members {
    pub fn new(flows: &BTreeMap<Arc<str>, Arc<Outlined>>) -> Self {
        Self(flows.iter().map(|(name, flow)| (name.clone(), flow.clone())).collect())
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn name(&self, flow: usize) -> &Arc<str> {
        &self.0[flow].0
    }
}

impl Index<usize> for Members {
    type Output = Outlined;

    fn index(&self, flow: usize) -> &Outlined {
        &self.0[flow].1
    }
}

impl<'a> Hosts<'a> {
    pub fn new(members: &'a Members) -> Self {
        Self { members, hosts: members.0.iter().map(|_| OnceLock::new()).collect() }
    }

    pub fn get(&self, flow: usize) -> &Host<'a> {
        self.hosts[flow].get_or_init(|| Host::new(&self.members[flow].flow))
    }
}
