//! Feeds damaged files to every reader. None may panic, overflow the stack, or give a flow that is not valid.
//!
//! Each case follows from the seed and its number alone. `docs/limits.md` tells how to make a long run.

mod seeds;
mod tree;
mod words;

use std::collections::BTreeMap;
use std::io::{Cursor, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::time::{Duration, Instant};

use braid_analysis::dictionary;
use braid_formats::openlineage::posted;
use braid_formats::{Estate, FileSet, archive, connections, import, recognize};
use braid_schema::{Dialect, Format, SourceFile, native};
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use seeds::{Changed, Seed};
use tree::Tree;

const FIXTURES: [&str; 5] =
    ["formats/tests/fuzz/seeds", "seed/demo", "tests/diagrams", "tests/engines/cases", "tests/one-flow"];
const DICTIONARY: &str = include_str!("../../../analysis/src/dictionary/patterns.json");
const DIALECTS: [Dialect; 6] =
    [Dialect::Postgres, Dialect::Mysql, Dialect::Tsql, Dialect::Oracle, Dialect::Bigquery, Dialect::Snowflake];
/// As the server's threads have.
const STACK_BYTES: usize = 64 << 20;
/// In a long run, a case that takes longer is a finding.
const SLOW: Duration = Duration::from_secs(2);

#[test]
fn no_damaged_file_breaks_a_reader() {
    let fuzzing = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(fuzz);
    let findings = fuzzing.unwrap().join().unwrap();
    assert!(findings.is_empty(), "{}", findings.join("\n"));
}

fn fuzz() -> Vec<String> {
    let setting = |name| std::env::var(name).ok().map(|it| it.parse::<u64>().expect("a whole number"));
    let (seed, count) = (setting("FUZZ_SEED").unwrap_or(0), setting("FUZZ_COUNT"));
    let first = setting("FUZZ_FIRST").unwrap_or(0);
    let extra = std::env::var_os("FUZZ_FOLDERS").map_or(Vec::new(), |list| std::env::split_paths(&list).collect());
    let folders = FIXTURES.map(|it| Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(it)).into_iter().chain(extra);
    let mut formats = BTreeMap::<_, Vec<_>>::new();
    for seed in folders.flat_map(|folder| seeds::in_folder(&folder)) {
        formats.entry(format!("{:?}", seed.format)).or_default().push(seed);
    }
    assert_eq!(formats.len(), 12, "every format has a seed");
    let (formats, entries) = (formats.into_values().collect::<Vec<_>>(), Tree::of(DICTIONARY.to_owned()));
    let (mut findings, mut tally) = (Vec::new(), BTreeMap::<_, [usize; 2]>::new());
    let kept = |name: &str| Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("fuzz-{seed}-{name}"));
    for number in first..first + count.unwrap_or(600) {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        random.set_stream(number);
        let case = Case::draw(&formats, &entries, &mut random);
        if count.is_some() {
            // An overflow of the stack ends the process, and a hang is ended from outside.
            std::fs::write(kept("last"), format!("{number} {}\n", case.name)).unwrap();
        }
        let start = Instant::now();
        let outcome = catch_unwind(AssertUnwindSafe(|| (case.read)(&case.input)));
        let fault = match outcome {
            Err(_) => Some("panics".to_owned()),
            Ok(_) if count.is_some() && start.elapsed() > SLOW => Some(format!("takes {:.1?}", start.elapsed())),
            Ok(_) => None,
        };
        if let Some(fault) = fault {
            let file = kept(&number.to_string());
            std::fs::write(&file, &case.input).unwrap();
            findings.push(format!("case {number} {fault}: {} as {}", case.name, file.display()));
            eprintln!("{}", findings[findings.len() - 1]);
        }
        tally.entry(case.kind).or_default()[usize::from(outcome.unwrap_or(false))] += 1;
    }
    for (kind, [refused, read]) in tally {
        println!("{kind:<12}{read:>8} read{refused:>8} refused");
        assert!(count.is_some() || read > 0, "no case of {kind} gets past the syntax");
    }
    findings
}

/// Tells whether anything could be read.
type Reader<'a> = Box<dyn Fn(&[u8]) -> bool + 'a>;

struct Case<'a> {
    kind: String,
    name: &'a str,
    input: Vec<u8>,
    read: Reader<'a>,
}

impl<'a> Case<'a> {
    fn draw(formats: &'a [Vec<Seed>], entries: &Tree, random: &mut impl Rng) -> Self {
        let seeds = formats.choose(random).expect("there are some");
        // A file's chance falls with its size, so that each gets about the same time.
        let seed =
            seeds.choose_weighted(random, |it| 1.0 / it.tree.text.len().max(10_000) as f64).expect("there are some");
        let other = seeds.choose(random).expect("there are some");
        let text = seed.tree.mutate(&other.tree, random);
        let case = |kind: &str, input, read| Self { kind: kind.to_owned(), name: &seed.path, input, read };
        match random.random_range(0..30) {
            0 => {
                let read = |input: &[u8]| dictionary::read(&String::from_utf8_lossy(input)).is_ok();
                Self {
                    name: "the dictionary",
                    ..case("dictionary", entries.mutate(entries, random).into(), Box::new(read))
                }
            }
            1 => case("zip", scratch(zip(&seed.path, &text), random), Box::new(unzip)),
            20.. if seed.format == Format::Openlineage => case("posted", text.into(), Box::new(post)),
            choice => {
                let input = match choice {
                    2 => scratch(text.into(), random),
                    3 => words::mutate(&text, &other.tree.text, random).into(),
                    4 => Tree::of(text).mutate(&other.tree, random).into(),
                    _ => text.into(),
                };
                let dialect = DIALECTS.choose(random).copied().filter(|_| random.random_bool(0.3));
                let reader = seed.readers.choose(random).filter(|_| random.random_bool(0.3));
                let read = move |input: &[u8]| {
                    let Ok(file) = recognize(&seed.path, input, None, dialect) else { return false };
                    let estate = Changed::new(&seed.estate, file.clone());
                    reader.into_iter().for_each(|reader| _ = check(reader, &estate));
                    connections::declared(&file);
                    check(&file, &estate)
                };
                case(&format!("{:?}", seed.format), input, Box::new(read))
            }
        }
    }
}

/// Each flow must be valid, and come back from the form in which it is stored.
fn check(file: &SourceFile, estate: &dyn Estate) -> bool {
    let Ok(imported) = import(file, estate) else { return false };
    for flow in imported.flows.iter().map(|it| &it.flow) {
        assert_eq!(native::read(&native::write_compact(flow)).map(|stored| stored == *flow), Ok(true));
    }
    true
}

fn post(input: &[u8]) -> bool {
    let text = String::from_utf8_lossy(input);
    let Ok(events) = posted::batch(&text).or_else(|_| posted::event(&text).map(|reports| vec![reports])) else {
        return false;
    };
    for file in events.into_iter().flatten().filter_map(|report| posted::file(vec![report])) {
        check(&file, &FileSet::from_iter([file.clone()]));
    }
    true
}

fn zip(path: &str, text: &str) -> Vec<u8> {
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in [(path, &text[..text.floor_char_boundary(200)]), ("empty", "")] {
        writer.start_file(name, zip::write::SimpleFileOptions::default().large_file(content.is_empty())).unwrap();
        writer.write_all(content.as_bytes()).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

fn unzip(input: &[u8]) -> bool {
    let Ok(entries) = archive::unzip(input, &mut archive::Tally::default()) else { return false };
    for entry in entries.filter(|entry| entry.bytes.is_ok()) {
        assert!(entry.path.split('/').all(|part| !matches!(part, "" | "..")), "{}", entry.path);
    }
    archive::is_zip(input)
}

/// Overwrites a few bytes, or cuts the rest off.
fn scratch(mut bytes: Vec<u8>, random: &mut impl Rng) -> Vec<u8> {
    for _ in 0..random.random_range(1..4) {
        let at = random.random_range(0..=bytes.len());
        match (random.random_range(0..5), bytes.get_mut(at)) {
            (1.., Some(byte)) => *byte = *[0, 0xff, random.random()].choose(random).expect("there are some"),
            _ => bytes.truncate(at),
        }
    }
    bytes
}
