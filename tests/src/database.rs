//! A PostgreSQL database for one test, made and dropped with `psql`.

use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};

/// Holds a URL without a database's name, such as `postgres://postgres@127.0.0.1:5432`, whose user may make databases.
const VARIABLE: &str = "BRAID_TEST_POSTGRES";

static MADE: AtomicUsize = AtomicUsize::new(0);

pub struct Database {
    server: String,
    name: String,
}

impl Database {
    /// `None` if no server is named.
    pub fn create() -> Option<Self> {
        let name = format!("braid_test_{}_{}", std::process::id(), MADE.fetch_add(1, Ordering::Relaxed));
        let database = Self { server: std::env::var(VARIABLE).ok()?, name };
        assert!(database.administer("CREATE DATABASE {}"), "the database can be made");
        Some(database)
    }

    pub fn url(&self) -> String {
        format!("{}/{}", self.server, self.name)
    }

    /// Ends its connections and refuses new ones, or takes them again.
    pub fn set_reachable(&self, is_reachable: bool) {
        assert!(self.administer(&format!("ALTER DATABASE {{}} ALLOW_CONNECTIONS {is_reachable}")));
        let ending = "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = '{}'";
        assert!(is_reachable || self.administer(ending));
    }

    fn administer(&self, sql: &str) -> bool {
        let mut psql = Command::new("psql");
        psql.args([
            "--no-psqlrc",
            "--dbname",
            &format!("{}/postgres", self.server),
            "--command",
            &sql.replace("{}", &self.name),
        ]);
        psql.output().expect("psql is installed").status.success()
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        self.administer("DROP DATABASE {} WITH (FORCE)");
    }
}
