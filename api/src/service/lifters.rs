//! The lifters that users keep under a name.

use std::sync::Arc;

use braid_analysis::patterns::Lifter;
use braid_store::Event;

use super::Service;
use super::settings::{Setting, check_name};
use crate::error::{Code, Error, Result};

const MAX_LIFTERS: usize = 1000;
/// The command line takes these in the same place as a name.
const BUILT_IN: [&str; 2] = ["operator", "settings"];

impl Setting for Lifter {
    const KIND: &str = "lifter";
}

impl Service {
    pub async fn lifter(&self, name: &str) -> Result<Lifter> {
        self.setting(name, None).await?.ok_or_else(|| no_lifter(name))
    }

    pub async fn set_lifter(self: &Arc<Self>, name: String, lifter: Lifter) -> Result<()> {
        check_name(&name, "lifter")?;
        if BUILT_IN.contains(&name.to_lowercase().as_str()) {
            return Err(Code::InvalidInput.because(format!("\"{name}\" is a built-in lifter: choose another name")));
        }
        let writing = self.write(move |plan| {
            plan.set_setting(&name, Some(&lifter));
            if plan.settings::<Lifter>()?.len() > MAX_LIFTERS {
                return Err(Code::LimitExceeded.because(format!("a repository holds at most {MAX_LIFTERS} lifters")));
            }
            Ok(())
        });
        writing.await.map(drop)
    }

    pub async fn remove_lifter(self: &Arc<Self>, name: String) -> Result<Event> {
        let missing = no_lifter(&name);
        let writing = self.write(move |plan| {
            plan.set_setting::<Lifter>(&name, None);
            Ok(())
        });
        writing.await?.event.ok_or(missing)
    }
}

fn no_lifter(name: &str) -> Error {
    Code::NotFound.because(format!("there is no lifter \"{name}\""))
}
