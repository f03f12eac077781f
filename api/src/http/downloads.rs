//! The report as files. `?thorough=true` lifts its budgets.

use axum::extract::State;
use axum::http::Uri;
use axum::http::header::{
    CACHE_CONTROL, CONTENT_DISPOSITION, CONTENT_SECURITY_POLICY, CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS,
};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Extension, Router};

use super::{Refusal, Server};
use crate::error::{Code, Result};
use crate::report::{PAGE_FILE, Page, WORKBOOK_FILE, Workbook, page};
use crate::service::findings::Report;
use crate::service::{Service, compute, on_behalf_of};

const WORKBOOK_TYPE: &str = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet";

struct Download {
    media_type: &'static str,
    policy: String,
    bytes: Vec<u8>,
}

type Writer = fn(&Report) -> Result<Download>;

pub(super) fn routes() -> Router<Server> {
    let files: [(&str, Writer); 2] = [(PAGE_FILE, html), (WORKBOOK_FILE, workbook)];
    files.into_iter().fold(Router::new(), |router, (name, write)| {
        let download = async move |State(server): State<Server>, Extension(caller), uri: Uri| {
            on_behalf_of(caller, answer(&server.service, uri.query(), name, write)).await
        };
        router.route(&format!("/{name}"), get(download))
    })
}

async fn answer(service: &Service, query: Option<&str>, name: &str, write: Writer) -> Result<Response, Refusal> {
    let thorough = match query.unwrap_or_default() {
        "" | "thorough=false" => false,
        "thorough=true" => true,
        _ => return Err(Code::InvalidInput.because("the only option is ?thorough=true").into()),
    };
    let (_, report) = service.findings(thorough).await?;
    let Download { media_type, policy, bytes } = compute(move |_| write(&report)).await??;
    let headers = [
        (CONTENT_TYPE, media_type.to_owned()),
        (CONTENT_DISPOSITION, format!("attachment; filename=\"{name}\"")),
        (CONTENT_SECURITY_POLICY, format!("{policy}; frame-ancestors 'none'")),
        (X_CONTENT_TYPE_OPTIONS, "nosniff".to_owned()),
        (CACHE_CONTROL, "no-store".to_owned()),
    ];
    Ok((headers, bytes).into_response())
}

fn html(report: &Report) -> Result<Download> {
    let Page { html, policy } = page(report);
    Ok(Download { media_type: "text/html; charset=utf-8", policy, bytes: html.into_bytes() })
}

fn workbook(report: &Report) -> Result<Download> {
    let bytes = Workbook::begin(&report.mapping)?.finish(report)?;
    Ok(Download { media_type: WORKBOOK_TYPE, policy: "default-src 'none'".to_owned(), bytes })
}
