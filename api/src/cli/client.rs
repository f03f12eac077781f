//! Asks GraphQL questions of a server, or of a repository that this process opens.

use std::sync::Arc;

use anyhow::{Context, Result, bail};
use async_graphql::{Request, Variables};
use clap::Args;
use serde_json::{Value, json};

use super::output::{list, suggestions, text, warn};
use super::repository::{Repository, variable};
use super::typos::nearest;
use crate::graphql::Api;
use crate::service::{Caller, Service};

#[derive(Args)]
#[group(skip)]
pub(super) struct Connection {
    #[command(flatten)]
    repository: Repository,
    /// A running server, such as http://127.0.0.1:7171 [env: BRAID_SERVER]
    #[arg(long, value_name = "URL", conflicts_with_all = ["data", "database"])]
    server: Option<String>,
    /// The token for that server. Other users of this machine can see a flag, so prefer the variable
    #[arg(long, value_name = "TOKEN", env = "BRAID_TOKEN", hide_env_values = true)]
    token: Option<String>,
}

// The flags that most subcommands share. A doc comment would become their help.
#[derive(Args)]
pub(super) struct Common {
    /// Print the answer as JSON
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub connection: Connection,
}

pub(super) enum Client {
    Local(Arc<Service>, Api),
    Remote { url: String, token: Option<String> },
}

/// The flows that a user may have in mind with what is not the whole name of one.
enum Likeness {
    /// It is a short name of each, or the path of its file.
    Meant(Vec<String>),
    /// It is a part of each, or mistyped.
    Near(Vec<String>),
}

impl Connection {
    /// For commands that go on without a repository, so that a mistyped name is not taken for an empty estate.
    pub async fn warn_if_new(&self) {
        if let (None, Ok(location)) = (self.server(), self.repository.location())
            && matches!(location.exists().await, Ok(false))
        {
            warn(format!("starting a new repository at {location}"));
        }
    }

    /// With `create`, a repository that does not exist is made.
    pub async fn open(&self, create: bool) -> Result<Client> {
        if let Some(server) = self.server() {
            let scheme = if server.contains("://") { "" } else { "http://" };
            let url = format!("{scheme}{}/graphql", server.trim_end_matches('/').trim_end_matches("/graphql"));
            #[allow(deprecated, reason = "PostgreSQL's driver brings ring, and a second provider is much C to build")]
            let _installed = rustls::crypto::ring::default_provider().install_default();
            return Ok(Client::Remote { url, token: self.token.clone().filter(|token| !token.is_empty()) });
        }
        let location = if create { self.repository.location()? } else { self.repository.existing().await? };
        let service = Service::open(&location).await?;
        Ok(Client::Local(service.clone(), Api::new(service)))
    }

    fn server(&self) -> Option<String> {
        self.server.clone().or_else(|| variable("BRAID_SERVER").filter(|_| !self.repository.has_flag()))
    }
}

impl Client {
    /// The whole response, with its `data` and its `errors`.
    pub async fn send(&self, query: &str, variables: Value) -> Result<Value> {
        match self {
            Self::Local(service, api) => {
                service.sync().await?;
                let request = Request::new(query).variables(Variables::from_json(variables));
                let response = api.execute(request, Caller::OWNER).await;
                Ok(serde_json::to_value(response)?)
            }
            Self::Remote { url, token } => {
                let (url, token, mut body) = (url.clone(), token.clone(), json!({ "query": query }));
                body["variables"] = variables;
                tokio::task::spawn_blocking(move || {
                    post(&url, token, &body).with_context(|| format!("no answer from {url}"))
                })
                .await?
            }
        }
    }

    /// The data of a response without errors.
    pub async fn ask(&self, query: &str, variables: Value) -> Result<Value> {
        let mut response = self.send(query, variables).await?;
        if let Some(error) = list(&response["errors"]).first() {
            bail!("{}", text(&error["message"]));
        }
        response.get_mut("data").map(Value::take).context("the answer is not GraphQL")
    }

    /// Asks, and closes the client.
    pub async fn ask_once(self, query: &str, variables: Value) -> Result<Value> {
        let answer = self.ask(query, variables).await?;
        self.close().await?;
        Ok(answer)
    }

    /// Every node of a root list that takes a prefix.
    pub async fn nodes(&self, field: &str, prefix: &str, selection: &str) -> Result<Vec<Value>> {
        let query = format!(
            "query($prefix: String, $after: String) {{ page: {field}(prefix: $prefix, after: $after) {{
                nodes {{ {selection} }} pageInfo {{ hasNextPage endCursor }} }} }}"
        );
        self.pages(&query, json!({ "prefix": prefix })).await
    }

    /// Every node of the list that a query with the variable `$after` calls `page`.
    pub async fn pages(&self, query: &str, mut variables: Value) -> Result<Vec<Value>> {
        let mut nodes = Vec::new();
        loop {
            let page = &self.ask(query, variables.clone()).await?["page"];
            nodes.extend_from_slice(list(&page["nodes"]));
            if page["pageInfo"]["hasNextPage"] != true {
                return Ok(nodes);
            }
            variables["after"] = page["pageInfo"]["endCursor"].clone();
        }
    }

    /// So that a mistyped prefix or tag is not taken for an estate without findings.
    pub async fn warn_if_none_chosen(&self, prefix: Option<&str>, tag: Option<&str>) -> Result<()> {
        let query =
            "query($prefix: String, $tag: String) { flows(prefix: $prefix, tag: $tag, first: 0) { totalCount } }";
        let given = [prefix.map(|it| format!("the prefix {it:?}")), tag.map(|it| format!("the tag {it:?}"))];
        let given: Vec<_> = given.into_iter().flatten().collect();
        if !given.is_empty()
            && self.ask(query, json!({ "prefix": prefix, "tag": tag })).await?["flows"]["totalCount"] == 0
        {
            warn(format!("no flow has {}", given.join(" and ")));
        }
        Ok(())
    }

    /// The name of the flow that a user means by its name, the end of its name, or the path of its file on disk.
    pub async fn flow_name(&self, given: &str) -> Result<String> {
        if self.has_had_flow(given).await? {
            return Ok(given.to_owned());
        }
        match self.flows_like(given).await? {
            Likeness::Meant(mut names) if names.len() == 1 => Ok(names.remove(0)),
            Likeness::Meant(names) => bail!("several flows answer to \"{given}\"{}", suggestions(names)),
            Likeness::Near(names) => bail!("there is no flow \"{given}\"{}", suggestions(names)),
        }
    }

    pub async fn optional_flow_name(&self, given: Option<&str>) -> Result<Option<String>> {
        let Some(given) = given else { return Ok(None) };
        self.flow_name(given).await.map(Some)
    }

    /// For what cannot be undone. A short name only gets the whole one as a suggestion.
    pub async fn require_whole_flow_name(&self, given: &str) -> Result<()> {
        if self.has_had_flow(given).await? {
            return Ok(());
        }
        let (Likeness::Meant(names) | Likeness::Near(names)) = self.flows_like(given).await?;
        bail!("there is no flow \"{given}\"{}", suggestions(names))
    }

    async fn has_had_flow(&self, name: &str) -> Result<bool> {
        let query =
            "query($name: String!) { flow(name: $name) { name } history(flow: $name, first: 0) { totalCount } }";
        let known = self.ask(query, json!({ "name": name })).await?;
        Ok(!known["flow"].is_null() || known["history"]["totalCount"] != 0)
    }

    async fn flows_like(&self, given: &str) -> Result<Likeness> {
        let flows = self.nodes("flows", "", "name").await?;
        let names = flows.iter().map(|flow| text(&flow["name"]));
        let path = format!("/{}", given.replace('\\', "/"));
        let is_meant = |name: &&str| {
            let name = format!("/{name}");
            name.ends_with(&path) || path.ends_with(&name) || name.ends_with(&format!("#{given}"))
        };
        let meant: Vec<_> = names.clone().filter(is_meant).map(str::to_owned).collect();
        if !meant.is_empty() {
            return Ok(Likeness::Meant(meant));
        }
        let lower = given.to_lowercase();
        let holding: Vec<_> = names.clone().filter(|name| name.to_lowercase().contains(&lower)).collect();
        let near = if holding.is_empty() { nearest(given, names) } else { holding };
        Ok(Likeness::Near(near.into_iter().map(str::to_owned).collect()))
    }

    pub async fn close(self) -> Result<()> {
        if let Self::Local(service, _) = self {
            service.close().await?;
        }
        Ok(())
    }
}

/// Never through a proxy: files still hold their secrets on the way to the server.
fn post(url: &str, token: Option<String>, body: &Value) -> Result<Value> {
    let agent = ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build().new_agent();
    let mut request = agent.post(url).content_type("application/json");
    if let Some(token) = token {
        request = request.header("authorization", format!("Bearer {}", token.trim()));
    }
    let mut response = request.send(body.to_string())?;
    let status = response.status();
    response.body_mut().with_config().limit(u64::MAX).read_json().with_context(|| format!("HTTP {status}"))
}

/// An enum's value as GraphQL spells it: `RunTime` is `RUN_TIME`.
pub(super) fn graphql_name(variant: impl std::fmt::Debug) -> String {
    let mut name = String::new();
    for letter in format!("{variant:?}").chars() {
        name.extend((letter.is_uppercase() && !name.is_empty()).then_some('_'));
        name.push(letter.to_ascii_uppercase());
    }
    name
}
