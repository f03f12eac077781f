//! Tokens, and who a request comes from.
//!
//! A secret is 256 random bits, so its plain digest cannot be guessed back, and a slow hash would add nothing. A
//! revoked token stays on record, so that revoking the last one does not open the repository to everyone.

use std::sync::{Arc, PoisonError, RwLock};

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use braid_store::{Digest, Role, StoredToken, Topic};
use chrono::{SubsecRound, Utc};

use super::Service;
use super::work::detach;
use crate::error::{Code, Result};

/// Lets people and scanners tell what a stray secret is.
const PREFIX: &str = "braid_";
const MAX_NAME_CHARS: usize = 100;

#[derive(Default)]
pub(super) struct Tokens(RwLock<Arc<[StoredToken]>>);

#[derive(Debug, Clone)]
pub(crate) struct Caller {
    /// That of its token.
    pub name: Option<String>,
    pub role: Role,
}

impl Caller {
    /// Whoever has the database itself.
    pub const OWNER: Self = Self { name: None, role: Role::Admin };

    pub fn require(&self, role: Role) -> Result<()> {
        let needed = match role {
            _ if self.role >= role => return Ok(()),
            Role::Admin => "an admin's token",
            Role::Reader | Role::Writer => "a writer's token",
        };
        Err(Code::Forbidden.because(format!("this takes {needed}")))
    }
}

impl Service {
    /// In name order, the revoked ones too.
    pub fn tokens(&self) -> Arc<[StoredToken]> {
        self.tokens.0.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Whether a token was ever made.
    pub fn is_guarded(&self) -> bool {
        !self.tokens().is_empty()
    }

    /// `open` is the role that everyone has while the repository is not guarded.
    pub fn identify(&self, secret: Option<&str>, open: Option<Role>) -> Result<Caller> {
        let tokens = self.tokens();
        if let Some(role) = open.filter(|_| tokens.is_empty()) {
            return Ok(Caller { name: None, role });
        }
        let wanted = "this server takes a token: give it with --token, BRAID_TOKEN or `Authorization: Bearer TOKEN`";
        let digest = Digest::of(secret.ok_or_else(|| Code::Unauthenticated.because(wanted))?.trim());
        let token = tokens.iter().find(|token| token.digest == digest && token.revoked.is_none());
        let token = token.ok_or_else(|| Code::Unauthenticated.because("the token is unknown or was revoked"))?;
        Ok(Caller { name: Some(token.name.clone()), role: token.role })
    }

    /// Gives its secret, which nothing tells again. A revoked token's name may be used anew.
    pub async fn create_token(self: &Arc<Self>, name: String, role: Role) -> Result<(StoredToken, String)> {
        let is_plain = name.chars().all(|it| it.is_alphanumeric() || " ._-@+".contains(it)) && name.trim() == name;
        if !is_plain || !(1..=MAX_NAME_CHARS).contains(&name.chars().count()) {
            let rule = format!("a token's name is 1 to {MAX_NAME_CHARS} letters, digits, inner spaces and . _ - @ +");
            return Err(Code::InvalidInput.because(rule));
        }
        let mut bits = [0; 32];
        getrandom::fill(&mut bits).map_err(|error| Code::Internal.because(error))?;
        let secret = format!("{PREFIX}{}", BASE64_URL_SAFE_NO_PAD.encode(bits));
        let digest = Digest::of(&secret);
        let creating =
            self.change_token(name.clone(), move |old| match old {
                Some(StoredToken { revoked: None, .. }) => Err(Code::Conflict
                    .because(format!("there is a token \"{name}\" already: revoke it, or take another name"))),
                _ => Ok(StoredToken { name, role, digest, created: Utc::now().trunc_subsecs(0), revoked: None }),
            });
        Ok((creating.await?, secret))
    }

    pub async fn revoke_token(self: &Arc<Self>, name: String) -> Result<StoredToken> {
        let missing = Code::NotFound.because(format!("there is no token \"{name}\""));
        let revoking = self.change_token(name, |old| {
            let old = old.ok_or(missing)?;
            Ok(StoredToken { revoked: old.revoked.or(Some(Utc::now().trunc_subsecs(0))), ..old })
        });
        revoking.await
    }

    async fn change_token(
        self: &Arc<Self>,
        name: String,
        change: impl FnOnce(Option<StoredToken>) -> Result<StoredToken> + Send + 'static,
    ) -> Result<StoredToken> {
        let service = self.clone();
        let changing = async move {
            let _lease = service.store.lease(Topic::Tokens).await?;
            let token = change(service.store.tokens().await?.into_iter().find(|token| token.name == name))?;
            service.store.put_token(&token).await?;
            service.catch_up().await?;
            Ok(token)
        };
        detach(changing).await?
    }

    pub(super) async fn load_tokens(&self) -> Result<()> {
        let tokens = self.store.tokens().await?.into();
        *self.tokens.0.write().unwrap_or_else(PoisonError::into_inner) = tokens;
        Ok(())
    }
}
