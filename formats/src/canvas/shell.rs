//! Shell commands. One that plainly copies, joins or removes files is that, and one that starts a script is a call.
//! A step with any other command is opaque.

use std::sync::LazyLock;

use braid_schema::{Call, Dataset, Field, Operation, SideEffect, WriteMode};
use regex::Regex;

use super::expression::template;
use super::{Lowering, Outcome, Rows, Tool, Unsupported};

static WORD: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#"(?:"[^"]*"|'[^']*'|\S)+"#).expect("it is valid"));

/// Where errors go, and output that is thrown away.
static DISCARD: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\s2>>?\s*\S+|(?:\s[1&])?>>?\s*(?:/dev/null|(?i:nul))(?:\s*2>&1)?(?:\s|$)").expect("it is valid")
});

const SCRIPTS: &[&str] = &[".sh", ".ksh", ".bash", ".bat", ".cmd", ".ps1", ".py", ".pl"];
const INTERPRETERS: &[&str] = &["sh", "ksh", "bash", "python", "python3", "perl", "call"];

/// Lowers commands in turn, in which variables are `${name}`. `own` may take a line, by its words, as one of the tool's
/// own programs.
pub(crate) fn run<T: Tool>(
    lowering: &mut Lowering<T>,
    commands: &[impl AsRef<str>],
    own: impl Fn(&mut Lowering<T>, &[&str]) -> Option<Outcome>,
) -> Outcome {
    let mut last = None;
    for whole in commands.iter().map(AsRef::as_ref) {
        // Each command has a shell of its own.
        let mut folder = String::new();
        for line in whole.split(['\n', ';']).flat_map(|it| it.split("&&")).filter(|it| !it.trim().is_empty()) {
            let line = DISCARD.replace_all(line, " ");
            let line = line.trim();
            let (line, output) = line
                .split_once('>')
                .map_or((line, None), |(line, output)| (line.strip_suffix(" 1").unwrap_or(line), Some(output)));
            let words = words_of(line)?;
            let words: Vec<_> = words.iter().map(String::as_str).collect();
            if let ["cd", path] = words[..] {
                folder = within(&folder, path).name;
                continue;
            }
            let output = output.map(|it| redirection(&folder, it)).transpose()?;
            lowering.rows = Rows::default();
            lowering.after(last, |it| own(it, &words).unwrap_or_else(|| command(it, &folder, &words, output)))?;
            last = Some(lowering.last_step());
        }
    }
    if last.is_none() { lowering.pass(SideEffect::None) } else { Ok(()) }
}

fn words_of(line: &str) -> Result<Vec<String>, Unsupported> {
    let has_open_quote = ['"', '\''].iter().any(|quote| line.matches(*quote).count() % 2 == 1);
    if line.contains(['|', '&', '<', '>', '`', '(']) || has_open_quote {
        return Err("it runs a shell command with pipes or substitutions".into());
    }
    Ok(WORD.find_iter(line).map(|word| word.as_str().replace(['"', '\''], "")).collect())
}

/// `text` is what follows the first `>`.
fn redirection(folder: &str, text: &str) -> Result<(Dataset, WriteMode), Unsupported> {
    let (mode, text) = text.strip_prefix('>').map_or((WriteMode::Replace, text), |rest| (WriteMode::Append, rest));
    match &words_of(text)?[..] {
        [path] => Ok((within(folder, path), mode)),
        _ => Err("it runs a shell command with several redirections".into()),
    }
}

fn within(folder: &str, path: &str) -> Dataset {
    let path = path.replace('\\', "/");
    let is_rooted = folder.is_empty()
        || path.starts_with('/')
        || path.contains(":/")
        || path.starts_with("${") && path.contains('/');
    Dataset::file(if is_rooted { path } else { format!("{}/{path}", folder.trim_end_matches('/')) })
}

fn command<T: Tool>(
    lowering: &mut Lowering<T>,
    folder: &str,
    words: &[&str],
    output: Option<(Dataset, WriteMode)>,
) -> Outcome {
    let (program, arguments) = words.split_first().ok_or("it runs a command without a name")?;
    let name = program.rsplit(['/', '\\']).next().unwrap_or(program).to_lowercase();
    let is_windows = matches!(name.as_str(), "copy" | "move" | "del" | "type");
    let is_switch = |word: &str| is_windows && word.len() == 2 && word.starts_with('/');
    let paths: Vec<_> = arguments.iter().filter(|it| !matches!(**it, "-f" | "-p") && !is_switch(it)).collect();
    let is_plain = !paths.is_empty() && !paths.iter().any(|it| it.starts_with('-') || is_windows && it.contains('+'));
    let file = |path: &str| within(folder, path);
    match (name.as_str(), &paths[..], output) {
        ("cat" | "type", paths, Some((to, mut mode))) if is_plain => {
            lowering.one_after_another(paths, |lowering, path| {
                lowering.copy_file(file(path), to.clone(), std::mem::replace(&mut mode, WriteMode::Append));
                Ok(())
            })?;
        }
        ("echo", _, Some((to, mode))) => {
            lowering.write(to, mode, vec![Field::new("content", template(&arguments.join(" "), T::variable))]);
        }
        ("cp" | "copy" | "mv" | "move", [from, to], _) if is_plain => {
            let (from, mut to) = (file(from), file(to));
            if to.name.ends_with("Dir}") || to.name.ends_with("/.") {
                to.name = format!("{}/", to.name.trim_end_matches("/."));
            }
            if to.name.ends_with('/') {
                to.name.push_str(from.name.rsplit('/').next().unwrap_or_default());
            }
            let copy = lowering.copy_file(from.clone(), to, WriteMode::Replace);
            if matches!(name.as_str(), "mv" | "move") {
                lowering.delete_after(copy, from);
            }
        }
        ("rm" | "del" | "touch", paths, _) if is_plain => {
            let mode = if name == "touch" { WriteMode::Append } else { WriteMode::Delete };
            lowering.one_after_another(paths, |lowering, path| {
                lowering.write(file(path), mode, Vec::new());
                Ok(())
            })?;
        }
        ("echo", ..) => lowering.pass(SideEffect::Log)?,
        ("sleep", ..) => lowering.pass(SideEffect::Wait)?,
        _ if is_script(&name) => script(lowering, program, arguments),
        _ => match arguments.split_first().filter(|(first, _)| INTERPRETERS.contains(&&*name) && is_script(first)) {
            Some((first, rest)) => script(lowering, first, rest),
            None => return Err(format!("it runs the command \"{program}\"").into()),
        },
    }
    Ok(())
}

fn is_script(name: &str) -> bool {
    SCRIPTS.iter().any(|ending| name.to_lowercase().ends_with(ending))
}

/// Braid reads no scripts, so the callee is always missing.
fn script<T: Tool>(lowering: &mut Lowering<T>, path: &str, arguments: &[&str]) {
    let arguments =
        arguments.iter().zip(1..).map(|(it, number)| (format!("{number}"), template(it, T::variable))).collect();
    let call = Call { arguments, ..lowering.call_to(&path.replace('\\', "/"), &[]) };
    lowering.then(Operation::Call(call));
}
