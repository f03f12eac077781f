//! `braid serve`.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use axum::serve::ListenerExt;
use braid_store::{Location, Role};
use clap::Args;
use clap::builder::BoolishValueParser;
use tokio::net::TcpListener;
use tokio::sync::watch;

use super::log::Log;
use super::output::{progress, say};
use super::repository::Repository;
use crate::http::{self, Reach};
use crate::service::{Content, Service, Upload};

#[derive(Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    repository: Repository,
    /// The address to listen on. Port 0 takes a free one
    #[arg(long, value_name = "ADDR", env = "BRAID_LISTEN", default_value = "127.0.0.1:7171")]
    listen: String,
    /// Import the demo estate. Unless a repository is named, it goes into one that lasts until the server stops
    #[arg(long, env = "BRAID_DEMO", value_parser = BoolishValueParser::new())]
    demo: bool,
    /// Listen beyond loopback without tokens, although everyone who can reach the address can then read and write
    #[arg(long, env = "BRAID_ALLOW_ANONYMOUS", value_parser = BoolishValueParser::new())]
    allow_anonymous: bool,
    /// A name by which browsers reach this server. It is needed without tokens, and behind a proxy that changes `Host`
    #[arg(long, value_name = "NAME[:PORT]", env = "BRAID_ALLOW_HOST", value_delimiter = ',')]
    allow_host: Vec<String>,
    /// How long requests in progress may take once the server is told to stop
    #[arg(long, value_name = "SECONDS", env = "BRAID_DRAIN", default_value_t = 10)]
    drain: u32,
    #[command(flatten)]
    pub log: Log,
}

pub(super) async fn run(arguments: Arguments) -> Result<()> {
    let Arguments { repository, listen, demo, allow_anonymous, allow_host, drain, .. } = arguments;
    let listener = TcpListener::bind(&listen).await.with_context(|| format!("cannot listen on {listen}"))?;
    let address = listener.local_addr()?;
    let is_loopback = address.ip().is_loopback();
    let open = if is_loopback { Some(Role::Admin) } else { allow_anonymous.then_some(Role::Writer) };
    let unguarded = format!(
        "everyone who can reach {listen} could read and write: make a token with `braid token create`, or add --allow-anonymous"
    );

    let scratch = (demo && !repository.is_named()).then(tempfile::tempdir).transpose()?;
    let location =
        scratch.as_ref().map_or_else(|| repository.location(), |folder| Ok(Location::folder(folder.path())))?;
    ensure!(open.is_some() || location.exists().await?, unguarded);
    let opening = progress("opening the repository", None);
    let service = Service::open(&location).await?;
    ensure!(open.is_some() || service.is_guarded(), unguarded);
    if demo {
        import_demo(&service).await?;
    }
    drop(opening);

    let stop = stop_signal()?;
    let following = [tokio::spawn(service.clone().follow_writes()), tokio::spawn(service.clone().follow_others())];
    let (stopping, mut stopped) = watch::channel(false);
    let routes = http::routes(service.clone(), Reach { is_loopback, open, hosts: allow_host }, stopped.clone());
    let server = axum::serve(listener.tap_io(|socket| _ = socket.set_nodelay(true)), routes);
    let server = tokio::spawn(server.with_graceful_shutdown(async move { _ = stopped.changed().await }).into_future());
    if let Err(error) = service.store.announce(&format!("http://{}", reachable(address))) {
        tracing::warn!(cause = error.to_string(), "other processes cannot be told this server's address");
    }
    say(format!("listening on http://{address}"))?;
    tracing::info!(%address, repository = %location, revision = service.revision(), tokens = service.is_guarded(), "serving");

    stop.await;
    tracing::info!("stopping");
    stopping.send_replace(true);
    // The routes and the sockets hold the receivers.
    let draining = async { tokio::join!(server, stopping.closed()) };
    if tokio::time::timeout(Duration::from_secs(drain.into()), draining).await.is_err() {
        tracing::warn!("stopping with requests unanswered");
    }
    following.iter().for_each(|task| task.abort());
    Ok(service.close().await?)
}

/// The address at which this machine reaches a listener.
fn reachable(mut address: SocketAddr) -> SocketAddr {
    if address.ip().is_unspecified() {
        address.set_ip(if address.is_ipv4() { Ipv4Addr::LOCALHOST.into() } else { Ipv6Addr::LOCALHOST.into() });
    }
    address
}

async fn import_demo(service: &Arc<Service>) -> Result<()> {
    let upload = |file: braid_seed::SeedFile| Upload {
        path: file.path,
        content: Ok(Content::Text(file.text)),
        format: None,
        dialect: None,
    };
    service.ingest(braid_seed::demo().into_iter().map(upload).collect(), Vec::new()).await?;
    Ok(())
}

#[cfg(unix)]
fn stop_signal() -> Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {} }
    })
}

#[cfg(not(unix))]
fn stop_signal() -> Result<impl Future<Output = ()>> {
    Ok(async { _ = tokio::signal::ctrl_c().await })
}
