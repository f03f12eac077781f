//! `braid token`.

use anyhow::Result;
use braid_store::Store;
use clap::Subcommand;
use serde_json::{Value, json};

use super::client::{Common, graphql_name};
use super::output::{conclude, list, print_json, say, table, text, warn};
use super::repository::Direct;
use crate::graphql::Role;
use crate::service::count;

const FIELDS: &str = "name role createdAt revokedAt";

#[derive(Subcommand)]
pub(super) enum Command {
    /// Make a token and print it, once. From the first one on, every request to a server needs a token.
    Create {
        /// Who or what will use it. The history shows this name
        name: String,
        #[arg(long, value_enum, ignore_case = true)]
        role: Role,
        #[command(flatten)]
        common: Common,
    },
    /// List the tokens.
    List(Common),
    /// Revoke a token.
    Revoke {
        name: String,
        #[command(flatten)]
        common: Common,
    },
    /// Forget all tokens, so that a server on loopback takes none again. This needs the repository itself.
    Reset(Direct),
}

pub(super) async fn run(command: Command) -> Result<()> {
    match command {
        Command::Create { name, role, common } => {
            common.connection.warn_if_new().await;
            let query = format!(
                "mutation($name: String!, $role: Role!) {{ it: createToken(name: $name, role: $role) {{ secret token {{ {FIELDS} }} }} }}"
            );
            let variables = json!({ "name": name, "role": graphql_name(role) });
            let made = common.connection.open(true).await?.ask_once(&query, variables).await?["it"].take();
            conclude(common.json, &made, text(&made["secret"]))?;
            if !common.json {
                warn("keep this token now: it is stored only as a hash");
            }
            Ok(())
        }
        Command::List(common) => {
            let query = format!("{{ it: tokens {{ {FIELDS} }} }}");
            let tokens = common.connection.open(false).await?.ask_once(&query, json!({})).await?["it"].take();
            let row =
                |token: &Value| ["name", "role", "createdAt", "revokedAt"].map(|field| text(&token[field]).to_owned());
            match (common.json, list(&tokens)) {
                (true, _) => print_json(&tokens),
                (false, []) => say("there is no token, so a server takes none"),
                (false, tokens) => table(["name", "role", "created", "revoked"], tokens.iter().map(row)),
            }
        }
        Command::Revoke { name, common } => {
            let query = format!("mutation($name: String!) {{ it: revokeToken(name: $name) {{ {FIELDS} }} }}");
            let answer = common.connection.open(false).await?.ask_once(&query, json!({ "name": name })).await?;
            conclude(common.json, &answer["it"], format!("revoked {name}"))
        }
        Command::Reset(Direct { json, repository }) => {
            repository.warn_of_server()?;
            let store = Store::open(&repository.existing().await?).await?;
            let forgotten = store.forget_tokens().await? as usize;
            store.close().await?;
            conclude(json, &json!({ "forgotten": forgotten }), format!("forgot {}", count(forgotten, "token")))
        }
    }
}
