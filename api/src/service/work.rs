//! Keeps computation off the async threads, shares it among requests, and refuses more than can wait.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};

use braid_analysis::Cancel;
use braid_schema::Limit;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::task::JoinHandle;

use super::Caller;
use crate::error::{Code, Result};

/// Of every thread. Enough for the deepest input that the importers accept, in a debug build too. Only what is used
/// takes memory.
pub(crate) const STACK_BYTES: usize = 64 << 20;

static JOBS: LazyLock<Arc<Semaphore>> = LazyLock::new(|| Arc::new(Semaphore::new(places())));
static WAITING: AtomicUsize = AtomicUsize::new(0);

tokio::task_local! {
    static ERRAND: Option<Arc<Errand>>;
}

/// One request. Work that the server takes up by itself belongs to none.
struct Errand {
    caller: Caller,
    /// A request with a job for each of a thousand flows thus takes a few places in the queue, and not all.
    share: Arc<Semaphore>,
    /// Once a request has begun to compute it is not refused, so that no mutation is left half done.
    has_begun: AtomicBool,
}

/// Does a request's work in a caller's name.
pub(crate) async fn on_behalf_of<T>(caller: Caller, work: impl Future<Output = T>) -> T {
    let share = Arc::new(Semaphore::new(rayon::current_num_threads()));
    ERRAND.scope(Some(Arc::new(Errand { caller, share, has_begun: AtomicBool::new(false) })), work).await
}

pub(crate) fn caller() -> Option<Caller> {
    errand().map(|errand| errand.caller.clone())
}

/// Runs a part of a request to its end, even if its client goes.
pub(super) fn detach<T: Send + 'static>(work: impl Future<Output = T> + Send + 'static) -> JoinHandle<T> {
    tokio::spawn(ERRAND.scope(errand(), work))
}

/// Runs a job on a thread of its own. Dropping the future, as happens when a client goes, cancels the job.
pub(crate) async fn compute<T: Send + 'static>(job: impl FnOnce(&Cancel) -> T + Send + 'static) -> Result<T> {
    let errand = errand();
    let share = match &errand {
        Some(errand) => errand.share.clone().acquire_owned().await.ok(),
        None => None,
    };
    let place = place(errand.as_deref()).await?;
    let guard = CancelOnDrop(Cancel::default());
    let cancel = guard.0.clone();
    let running = tokio::task::spawn_blocking(move || {
        let _held = (share, place);
        job(&cancel)
    });
    Ok(running.await?)
}

/// How many jobs run, and how many wait.
pub(crate) fn jobs() -> (usize, usize) {
    (places() - JOBS.available_permits(), WAITING.load(Ordering::Relaxed))
}

/// More than the cores by default, so that a quick job does not queue behind long ones. Their parallel parts share
/// rayon's pool.
fn places() -> usize {
    match Limit::HeavyJobs.get() {
        0 => 4 * rayon::current_num_threads(),
        chosen => chosen,
    }
}

fn errand() -> Option<Arc<Errand>> {
    ERRAND.try_with(Clone::clone).ok().flatten()
}

async fn place(errand: Option<&Errand>) -> Result<Option<OwnedSemaphorePermit>> {
    let is_full = JOBS.available_permits() == 0 && WAITING.load(Ordering::Relaxed) >= Limit::WaitingJobs.get();
    if let Some(errand) = errand {
        if is_full && !errand.has_begun.load(Ordering::Relaxed) {
            let rule = "the server is busy, so try again in a moment: it lets at most";
            return Err(Code::Unavailable.because(Limit::WaitingJobs.refusal(rule, "computations wait")));
        }
        errand.has_begun.store(true, Ordering::Relaxed);
    }
    WAITING.fetch_add(1, Ordering::Relaxed);
    let _waiting = Waiting;
    Ok(JOBS.clone().acquire_owned().await.ok())
}

struct Waiting;

impl Drop for Waiting {
    fn drop(&mut self) {
        WAITING.fetch_sub(1, Ordering::Relaxed);
    }
}

struct CancelOnDrop(Cancel);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}
