//! The `braid` program: a service that joins Braid's parts, and on it GraphQL, HTTP and the command line.
//!
//! Programs use Braid through those three. This crate offers Rust nothing but the entry point.

mod cli;
mod error;
mod graphql;
mod http;
mod report;
mod service;

pub use cli::main;

/// Flows are trees of small values, made and dropped on many threads, where the system's allocator is slow.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;
