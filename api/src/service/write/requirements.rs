//! Adds requirements to multi-flows, takes them out, and sets what a multi-flow is made cheap in.

use std::sync::Arc;

use braid_analysis::consolidation::{Choice, CostModel, Integration};
use braid_store::{StoredFlow, StoredMultiFlow};

use super::ingest::recognize_one;
use super::{ImportStatus, Plan};
use crate::error::{Code, Error, Result};
use crate::service::settings::check_name;
use crate::service::upload::Recognized;
use crate::service::view::{Content, Pick};
use crate::service::{ESTATE, Merged, Objective, Service, Upload};

/// What to integrate, and how.
pub(crate) struct Integrating {
    pub multi_flow: String,
    pub flow: Option<String>,
    pub file: Option<Upload>,
    /// The id of an alternative. Without one, a member keeps its pick.
    pub alternative: Option<String>,
    pub expected_version: Option<i32>,
    pub dry_run: bool,
}

pub(crate) struct Integrated {
    pub merged: Merged,
    pub requirement: Arc<str>,
    pub counts: Integration,
}

impl Service {
    /// Storing the file and joining the multi-flow are one write, so a refusal stores nothing.
    pub async fn integrate(self: &Arc<Self>, integrating: Integrating) -> Result<Integrated> {
        let Integrating { multi_flow, flow, file, alternative, expected_version, dry_run } = integrating;
        check_writable(&multi_flow)?;
        let choice = alternative.map(|id| Choice::parse(&id).ok_or_else(|| no_alternative(&id))).transpose()?;
        let file = match file {
            Some(upload) => Some(recognize_one(upload).await?),
            None => None,
        };
        let service = self.clone();
        let job = move |plan: &mut Plan<'_>| {
            plan.expect_version(&multi_flow, expected_version)?;
            let flow = plan.requirement(flow, file)?;
            if flow.model.subflow {
                return Err(
                    Code::InvalidInput.because(format!("\"{}\" is a subflow: integrate its callers", flow.name))
                );
            }
            plan.follow_members();
            let is_new = !plan.is_member(&multi_flow, &flow.name) || plan.write.flows.contains_key(&flow.name);
            let is_picked_anew = match &choice {
                Some(choice) => plan.pick(&multi_flow, &flow.name, choice)?,
                None => false,
            };
            if is_new || is_picked_anew {
                plan.set_member(&multi_flow, &flow, true);
            }
            let mut merged = service.merges.merge(&multi_flow, plan.content(&multi_flow)?);
            let requirement = merged.multi_flow.get(&flow.name).ok_or_else(|| Error::no_flow(&flow.name))?;
            if is_new {
                merged.multi_flow.check(requirement).map_err(|conflict| Code::Conflict.because(conflict))?;
            }
            if is_picked_anew && !requirement.is_choice_possible() {
                return Err(no_alternative(&requirement.choice().to_string()));
            }
            let counts = merged.multi_flow.integration(&flow.name).ok_or_else(|| Error::no_flow(&flow.name))?;
            if dry_run {
                (merged.version, merged.revision) = (None, None);
            }
            Ok(Integrated { merged, requirement: flow.name.clone(), counts })
        };
        if dry_run { self.rehearse(job).await } else { Ok(self.write(job).await?.value) }
    }

    pub async fn remove_requirement(
        self: &Arc<Self>,
        multi_flow: String,
        flow: String,
        expected_version: Option<i32>,
    ) -> Result<Merged> {
        check_writable(&multi_flow)?;
        let service = self.clone();
        let writing = self.write(move |plan| {
            if !plan.catalog.multi_flows.contains_key(&multi_flow) {
                return Err(no_multi_flow(&multi_flow));
            }
            plan.expect_version(&multi_flow, expected_version)?;
            let member = plan.flow(&flow).filter(|_| plan.is_member(&multi_flow, &flow));
            let absent = || Code::NotFound.because(format!("\"{flow}\" is not a requirement of \"{multi_flow}\""));
            plan.set_member(&multi_flow, &*member.ok_or_else(absent)?, false);
            Ok(service.merges.merge(&multi_flow, plan.content(&multi_flow)?))
        });
        Ok(writing.await?.value)
    }

    /// A multi-flow that does not exist is made, without requirements.
    pub async fn set_objective(
        self: &Arc<Self>,
        multi_flow: String,
        objective: Objective,
        expected_version: Option<i32>,
    ) -> Result<Merged> {
        check_writable(&multi_flow)?;
        let service = self.clone();
        let writing = self.write(move |plan| {
            plan.expect_version(&multi_flow, expected_version)?;
            if plan.setting::<Objective>(&multi_flow)?.unwrap_or_default() != objective
                || !plan.catalog.multi_flows.contains_key(&multi_flow)
            {
                plan.set_setting(&multi_flow, Some(&objective).filter(|it| **it != Objective::default()));
                plan.next_version(&multi_flow);
                plan.write.summary = format!("set the objective of {multi_flow} to {objective}");
            }
            Ok(service.merges.merge(&multi_flow, plan.content(&multi_flow)?))
        });
        Ok(writing.await?.value)
    }
}

impl Plan<'_> {
    /// The flow that is meant: a stored one, or one of the file, which is imported.
    fn requirement(&mut self, name: Option<String>, file: Option<Recognized>) -> Result<Arc<StoredFlow>> {
        let Some(file) = file else {
            let name = name.ok_or_else(|| Code::InvalidInput.because("give a `flow` or a `file`"))?;
            return self.flow(&name).ok_or_else(|| Error::no_flow(&name));
        };
        let mut report = self.ingest_one(file)?;
        report.flows.retain(|flow| name.as_deref().is_none_or(|name| *name == *flow.name));
        let problem = match (&report.flows[..], &report.diagnostics[..], &name) {
            ([only], ..) => return Ok(only.clone()),
            (_, [why, ..], _) if matches!(report.status, ImportStatus::Failed | ImportStatus::Skipped) => {
                format!("cannot be read: {}{why}", why.line.map(|line| format!("line {line}: ")).unwrap_or_default())
            }
            ([], _, Some(name)) => format!("holds no flow \"{name}\""),
            ([], ..) => "holds no flow".to_owned(),
            ([first, ..], ..) => format!("holds several flows: name one as `flow`, such as \"{}\"", first.name),
        };
        Err(Code::InvalidInput.because(format!("\"{}\" {problem}", report.path)))
    }

    /// Stores a choice, and says whether it is another than the stored one.
    fn pick(&mut self, multi_flow: &str, flow: &str, choice: &Choice) -> Result<bool> {
        let key = Pick::key(multi_flow, flow);
        let pick = (*choice != Choice::Automatic).then(|| Pick { alternative: choice.to_string() });
        let is_change = self.setting::<Pick>(&key)? != pick;
        self.set_setting(&key, pick.as_ref());
        Ok(is_change)
    }

    /// A multi-flow that does not exist is at version 0.
    fn expect_version(&self, multi_flow: &str, expected: Option<i32>) -> Result<()> {
        let version = self.catalog.multi_flows.get(multi_flow).map_or(0, |stored| stored.version);
        match expected {
            Some(expected) if expected != version => {
                Err(Code::Conflict.because(format!("\"{multi_flow}\" is at version {version}, not {expected}")))
            }
            _ => Ok(()),
        }
    }

    fn multi_flow(&self, name: &str) -> Option<&Arc<StoredMultiFlow>> {
        self.write.multi_flows.get(name).or(self.catalog.multi_flows.get(name))
    }

    fn is_member(&self, multi_flow: &str, flow: &str) -> bool {
        self.multi_flow(multi_flow).is_some_and(|stored| stored.requirements.contains(flow))
    }

    /// What a multi-flow will hold.
    fn content(&self, name: &str) -> Result<Content> {
        let stored = self.multi_flow(name).ok_or_else(|| no_multi_flow(name))?;
        let objective = self.setting::<Objective>(name)?.unwrap_or_default();
        let model = (objective == Objective::RunTime).then(|| self.catalog.run_time() as Arc<dyn CostModel>);
        Ok(Content::new(stored, |flow| self.flow(flow), self.settings()?, model))
    }
}

fn no_multi_flow(name: &str) -> Error {
    Code::NotFound.because(format!("there is no multi-flow \"{name}\""))
}

fn no_alternative(id: &str) -> Error {
    Code::InvalidInput.because(format!("the requirement has no alternative \"{id}\": a dry run lists those it has"))
}

fn check_writable(name: &str) -> Result<()> {
    if name == ESTATE {
        return Err(Code::InvalidInput.because("`estate` is read-only: it always holds every flow"));
    }
    check_name(name, "multi-flow")
}
