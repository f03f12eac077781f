//! The log, on standard error.

use clap::{Args, ValueEnum};
use tracing::level_filters::LevelFilter;
use tracing_appender::non_blocking::{NonBlockingBuilder, WorkerGuard};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

/// If nobody reads the log, lines past these are dropped, and no request waits.
const BUFFERED_LINES: usize = 10_000;

#[derive(Args, Clone, Copy, Default)]
pub(super) struct Log {
    /// What to log
    #[arg(
        long = "log",
        value_name = "LEVEL",
        env = "BRAID_LOG",
        value_enum,
        ignore_case = true,
        default_value = "info"
    )]
    level: Level,
    /// How to write each line of the log
    #[arg(long = "log-format", env = "BRAID_LOG_FORMAT", value_enum, ignore_case = true, default_value = "text")]
    format: Format,
}

/// The default is for commands other than `serve`.
#[derive(ValueEnum, Clone, Copy, Default)]
enum Level {
    Off,
    Error,
    #[default]
    Warn,
    Info,
    Debug,
}

#[derive(ValueEnum, Clone, Copy, Default)]
enum Format {
    #[default]
    Text,
    Json,
}

impl Log {
    /// Lines are written until the guard is dropped. Libraries log nothing, since they might quote users' text.
    pub fn start(self) -> WorkerGuard {
        let level = match self.level {
            Level::Off => LevelFilter::OFF,
            Level::Error => LevelFilter::ERROR,
            Level::Warn => LevelFilter::WARN,
            Level::Info => LevelFilter::INFO,
            Level::Debug => LevelFilter::DEBUG,
        };
        let (writer, guard) =
            NonBlockingBuilder::default().buffered_lines_limit(BUFFERED_LINES).finish(std::io::stderr());
        let lines = tracing_subscriber::fmt::layer().with_writer(writer).with_target(false);
        let lines = match self.format {
            Format::Text => lines.boxed(),
            Format::Json => lines.json().flatten_event(true).boxed(),
        };
        tracing_subscriber::registry().with(lines).with(Targets::new().with_target("braid", level)).init();
        guard
    }
}
