//! The pages are embedded in the binary, so it is built again when a file of theirs is added, changed or removed.

fn main() {
    println!("cargo::rerun-if-changed=pages");
}
