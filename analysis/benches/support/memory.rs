//! The memory that a benchmark holds.

/// A size from Linux's `/proc/self/status`: `VmRSS` is what is resident now, and `VmHWM` the most that has been.
pub fn megabytes(size: &str) -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").expect("memory is measured on Linux");
    let kibibytes = status.split_once(size).and_then(|(_, rest)| rest.split_whitespace().nth(1)?.parse::<u64>().ok());
    kibibytes.expect("the status has that size") * 1024 / 1_000_000
}
