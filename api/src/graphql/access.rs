//! Tokens, and who is asking.

use async_graphql::{Context, Enum, Object, SimpleObject};
use braid_store::StoredToken;
use chrono::{DateTime, Utc};

use super::service;
use crate::error::{Code, Result};
use crate::service::{Caller, caller};

/// Each may do all that the one before it may.
#[derive(Enum, clap::ValueEnum, Debug, Clone, Copy, PartialEq, Eq)]
#[graphql(remote = "braid_store::Role")]
pub(crate) enum Role {
    /// Queries, subscriptions, pages, downloads and metrics.
    Reader,
    /// Also mutations, and posting OpenLineage events.
    Writer,
    /// Also tokens, purges, checks and rebuilds.
    Admin,
}

#[derive(SimpleObject)]
struct Viewer {
    /// That of the token. Null on a server without tokens.
    name: Option<String>,
    role: Role,
}

#[derive(SimpleObject)]
struct Token {
    name: String,
    role: Role,
    created_at: DateTime<Utc>,
    revoked_at: Option<DateTime<Utc>>,
}

#[derive(SimpleObject)]
struct NewToken {
    token: Token,
    /// It is stored only as a hash, so nothing tells it again.
    secret: String,
}

#[derive(Default)]
pub(super) struct AccessQueries;

#[Object]
impl AccessQueries {
    /// Who this request comes from.
    async fn viewer(&self) -> Result<Viewer> {
        asking().map(|Caller { name, role }| Viewer { name, role: role.into() })
    }

    /// In name order, the revoked ones too. For admins.
    async fn tokens(&self, context: &Context<'_>) -> Result<Vec<Token>> {
        require_admin()?;
        Ok(service(context).tokens().iter().cloned().map(Token::from).collect())
    }
}

#[derive(Default)]
pub(super) struct AccessMutations;

#[Object]
impl AccessMutations {
    /// For admins. From the first token on, every request needs one.
    async fn create_token(&self, context: &Context<'_>, name: String, role: Role) -> Result<NewToken> {
        require_admin()?;
        let (token, secret) = service(context).create_token(name, role.into()).await?;
        Ok(NewToken { token: token.into(), secret })
    }

    /// For admins. It holds at once, on every server of the database.
    async fn revoke_token(&self, context: &Context<'_>, name: String) -> Result<Token> {
        require_admin()?;
        Ok(service(context).revoke_token(name).await?.into())
    }
}

impl From<StoredToken> for Token {
    fn from(StoredToken { name, role, created, revoked, .. }: StoredToken) -> Self {
        Self { name, role: role.into(), created_at: created, revoked_at: revoked }
    }
}

pub(super) fn require_admin() -> Result<()> {
    asking()?.require(braid_store::Role::Admin)
}

fn asking() -> Result<Caller> {
    caller().ok_or_else(|| Code::Internal.because("the request has no caller"))
}
