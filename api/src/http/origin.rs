//! Keeps web pages of other sites out. Any page can send requests to an address, or point its own name there.

use std::net::IpAddr;

use axum::extract::{Request, State};
use axum::http::header::{ACCEPT_LANGUAGE, HOST, ORIGIN};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue};
use axum::middleware::Next;
use axum::response::Response;

use super::{Reach, Refusal, Server};
use crate::error::Code;

pub(super) async fn guard(State(server): State<Server>, request: Request, next: Next) -> Result<Response, Refusal> {
    let (headers, reach) = (request.headers(), &server.reach);
    let [host, origin] = [HOST, ORIGIN].map(|name| headers.get(name).map(|it| it.to_str().unwrap_or_default()));
    // A page that points its own name here has no token, so with tokens any name will do.
    let goes_by_name = !server.service.is_guarded() && (reach.is_loopback || is_from_browser(headers));
    if goes_by_name && host.is_some_and(|host| !reach.answers_to(host)) {
        let message =
            "without tokens, this server answers only to localhost, its address and the names in --allow-host";
        return Err(Code::Forbidden.because(message).into());
    }
    // Behind a proxy the host may be the server's own address, and the origin a name that it was given.
    let is_own = |site: &str| Some(site) == host || reach.hosts.iter().any(|name| name.eq_ignore_ascii_case(site));
    if origin.is_some_and(|origin| origin.split_once("://").is_none_or(|(_, site)| !is_own(site))) {
        return Err(Code::Forbidden.because("this server does not answer pages of another origin").into());
    }
    let mut response = next.run(request).await;
    response.headers_mut().insert("cross-origin-resource-policy", HeaderValue::from_static("same-origin"));
    Ok(response)
}

/// Programs may reach an open server by any name. A page cannot leave out its languages, and over plain HTTP, which
/// pointing a name here takes, it cannot send `Sec-Fetch-Mode`, as Node's `fetch` does along with a language.
fn is_from_browser(headers: &HeaderMap) -> bool {
    headers.contains_key(ORIGIN) || (headers.contains_key(ACCEPT_LANGUAGE) && !headers.contains_key("sec-fetch-mode"))
}

impl Reach {
    fn answers_to(&self, host: &str) -> bool {
        host.parse::<Authority>().is_ok_and(|authority| {
            let name = authority.host().trim_matches(['[', ']']);
            let mut known = self.hosts.iter().map(String::as_str).chain(["localhost"]);
            known.any(|it| it.eq_ignore_ascii_case(name) || it.eq_ignore_ascii_case(host))
                || name.parse::<IpAddr>().is_ok_and(|address| address.is_loopback() || !self.is_loopback)
        })
    }
}
