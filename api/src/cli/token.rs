//! `braid token`.

use anyhow::Result;
use braid_store::Store;
use clap::Subcommand;
use serde_json::{Value, json};

use super::client::{Common, graphql_name};
use super::output::{conclude, list, print_json, say, table, text, warn};
use super::repository::Repository;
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
    Reset {
        /// Print the answer as JSON
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        repository: Repository,
    },
}

pub(super) async fn run(command: Command) -> Result<()> {
    match command {
        Command::Create { name, role, common } => {
            common.connection.warn_if_new().await;
            let query = format!(
                "mutation($name: String!, $role: Role!) {{ it: createToken(name: $name, role: $role) {{ secret token {{ {FIELDS} }} }} }}"
            );
            let made = common.ask(&query, json!({ "name": name, "role": graphql_name(role) }), true).await?;
            conclude(common.json, &made, text(&made["secret"]))?;
            if !common.json {
                warn("keep this token now: it is stored only as a hash");
            }
            Ok(())
        }
        Command::List(common) => {
            let tokens = common.ask(&format!("{{ it: tokens {{ {FIELDS} }} }}"), json!({}), false).await?;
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
            let token = common.ask(&query, json!({ "name": name }), false).await?;
            conclude(common.json, &token, format!("revoked {name}"))
        }
        Command::Reset { json, repository } => {
            repository.warn_of_server()?;
            let store = Store::open(&repository.existing().await?).await?;
            let forgotten = store.forget_tokens().await? as usize;
            store.close().await?;
            conclude(json, &json!({ "forgotten": forgotten }), format!("forgot {}", count(forgotten, "token")))
        }
    }
}

impl Common {
    async fn ask(&self, query: &str, variables: Value, create: bool) -> Result<Value> {
        let client = self.connection.open(create).await?;
        let answer = client.ask(query, variables).await?["it"].take();
        client.close().await?;
        Ok(answer)
    }
}
