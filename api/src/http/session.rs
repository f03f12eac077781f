//! Signing in to the pages. The token lives in a cookie that scripts cannot read, until the browser closes.

use axum::extract::{DefaultBodyLimit, State};
use axum::http::header::{COOKIE, ORIGIN, SET_COOKIE};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::post;
use axum::{Form, Router};
use maud::{DOCTYPE, html};
use serde::Deserialize;

use super::refusal::with_status;
use super::{Refusal, Server, access, pages};
use crate::error::Code;

const NAME: &str = "braid_token";
/// `Lax`, so that a shared link opens. No `GET` changes anything, and posts from other origins are refused.
const ATTRIBUTES: &str = "Path=/; HttpOnly; SameSite=Lax";
const FORM_BYTES: usize = 64 << 10;

#[derive(Deserialize)]
struct SignIn {
    token: String,
    /// The page that was asked for.
    #[serde(default)]
    next: String,
}

pub(super) fn routes() -> Router<Server> {
    let end = async || ([(SET_COOKIE, format!("{NAME}=; {ATTRIBUTES}; Max-Age=0"))], Redirect::to("/"));
    Router::new()
        .route("/session", post(begin))
        .route("/session/end", post(end))
        .layer(DefaultBodyLimit::max(FORM_BYTES))
}

pub(super) fn secret(headers: &HeaderMap) -> Option<&str> {
    let cookies = headers.get_all(COOKIE).into_iter().filter_map(|value| value.to_str().ok());
    cookies.flat_map(|line| line.split(';')).find_map(|cookie| cookie.trim().strip_prefix(NAME)?.strip_prefix('='))
}

async fn begin(
    State(server): State<Server>,
    headers: HeaderMap,
    Form(SignIn { token, next }): Form<SignIn>,
) -> Response {
    let token = token.trim();
    match access::identify(&server, Some(token)).await {
        Ok(caller) if caller.name.is_none() => Redirect::to(own_page(&next)).into_response(),
        Ok(_) => {
            let is_secure = headers.get(ORIGIN).is_some_and(|origin| origin.as_bytes().starts_with(b"https:"));
            let cookie = format!("{NAME}={token}; {ATTRIBUTES}{}", if is_secure { "; Secure" } else { "" });
            ([(SET_COOKIE, cookie)], Redirect::to(own_page(&next))).into_response()
        }
        Err(error) if error.code == Code::Unauthenticated => form(&next, Some("That token is unknown or was revoked.")),
        Err(error) => Refusal::from(error).into_response(),
    }
}

/// Browsers take `//host` and `/\host` for another site.
fn own_page(next: &str) -> &str {
    let is_path = next.strip_prefix('/').is_some_and(|rest| !rest.starts_with(['/', '\\']));
    if is_path && next.bytes().all(|byte| byte.is_ascii_graphic()) { next } else { "/" }
}

pub(super) fn form(next: &str, problem: Option<&str>) -> Response {
    let assets = &*pages::ASSETS;
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { "Sign in · Braid" }
                link rel="icon" href={ (assets) "/mark.svg" };
                link rel="stylesheet" href={ (assets) "/styles/base.css" };
                link rel="stylesheet" href={ (assets) "/styles/sign-in.css" };
            }
            body {
                main {
                    form method="post" action="/session" {
                        img src={ (assets) "/mark.svg" } alt="" width="40" height="40";
                        h1 { "Sign in to Braid" }
                        @if let Some(problem) = problem { p role="alert" { (problem) } }
                        label for="token" { "Token" }
                        input #token name="token" type="password" autocomplete="current-password" required autofocus;
                        input name="next" type="hidden" value=(next);
                        button { "Sign in" }
                        small { "An admin makes one with " code { "braid token create" } "." }
                    }
                }
            }
        }
    };
    with_status(StatusCode::UNAUTHORIZED, pages::respond(pages::HTML, "no-store", page.into_string()))
}
