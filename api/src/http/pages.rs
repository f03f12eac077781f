//! The pages, from the binary itself.
//!
//! `/NAME` is a page if there is a `views/NAME.js`. All pages are one document, whose script shows the view. Its assets
//! lie under a digest of their content, so a browser may keep them for good and never mixes those of two releases.

use std::sync::LazyLock;

use axum::Router;
use axum::http::header::{
    CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS,
};
use axum::response::IntoResponse;
use axum::routing::get;
use include_dir::{Dir, DirEntry, include_dir};

use super::Server;

static PAGES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/pages");

/// Trusted types make it an error to hand the browser a text as markup. Only the reader of BPMN pictures is exempt.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
    base-uri 'none'; form-action 'self'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types bpmn";

pub(super) const HTML: &str = "text/html; charset=utf-8";

const MEDIA_TYPES: [(&str, &str); 3] =
    [(".js", "text/javascript; charset=utf-8"), (".css", "text/css; charset=utf-8"), (".svg", "image/svg+xml")];

/// By path.
static FILES: LazyLock<Vec<(String, &[u8])>> = LazyLock::new(|| {
    let (mut files, mut waiting) = (Vec::new(), Vec::from_iter(PAGES.entries()));
    while let Some(entry) = waiting.pop() {
        match entry {
            DirEntry::Dir(folder) => waiting.extend(folder.entries()),
            DirEntry::File(file) => files.push((file.path().to_string_lossy().replace('\\', "/"), file.contents())),
        }
    }
    files.sort_unstable();
    files
});

pub(super) static ASSETS: LazyLock<String> = LazyLock::new(|| {
    let mut hasher = blake3::Hasher::new();
    FILES.iter().for_each(|(path, content)| _ = hasher.update(path.as_bytes()).update(content));
    format!("/assets/{}", &hasher.finalize().to_hex()[..16])
});

static DOCUMENT: LazyLock<String> =
    LazyLock::new(|| include_str!("../../pages/index.html").replace("{assets}", &ASSETS));

pub(super) fn documents() -> Router<Server> {
    let views = FILES.iter().filter_map(|(path, _)| path.strip_prefix("views/")?.strip_suffix(".js"));
    views.filter(|name| !name.contains('/')).chain([""]).fold(Router::new(), |router, view| {
        router.route(&format!("/{view}"), get(async || respond(HTML, "no-cache", DOCUMENT.as_bytes())))
    })
}

/// They hold nothing of the repository, and so take no token.
pub(super) fn assets() -> Router<Server> {
    let mut router = Router::new();
    for &(ref path, content) in FILES.iter() {
        if let Some(&(_, media_type)) = MEDIA_TYPES.iter().find(|(extension, _)| path.ends_with(extension)) {
            let asset = async move || respond(media_type, "public, max-age=31536000, immutable", content);
            router = router.route(&format!("{}/{path}", *ASSETS), get(asset));
        }
    }
    router
}

pub(super) fn respond(
    media_type: &'static str,
    caching: &'static str,
    content: impl IntoResponse,
) -> impl IntoResponse {
    let headers = [
        (CONTENT_TYPE, media_type),
        (CACHE_CONTROL, caching),
        (CONTENT_SECURITY_POLICY, POLICY),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (REFERRER_POLICY, "same-origin"),
    ];
    (headers, content)
}
