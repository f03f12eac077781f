//! Ends each command's help with the lines of `examples.txt` that use it.

use clap::Command;

use super::exit;

const EXAMPLES: &str = include_str!("examples.txt");

const FIRST_STEPS: &str = "Examples:
  braid report warehouse --out findings
  braid ingest warehouse
  braid serve";

pub(super) fn add(braid: Command) -> Command {
    add_below(braid, "braid").after_help(format!("{FIRST_STEPS}\n\n{}", exit::HELP))
}

fn add_below(parent: Command, path: &str) -> Command {
    parent.mut_subcommands(|command| {
        let path = format!("{path} {}", command.get_name());
        let lines: String = examples_of(&path).map(|line| format!("\n  {line}")).collect();
        add_below(command, &path).after_help(format!("Examples:{lines}"))
    })
}

fn examples_of(path: &str) -> impl Iterator<Item = &str> {
    EXAMPLES.lines().filter(move |line| line.strip_prefix(path).is_some_and(|it| it.is_empty() || it.starts_with(' ')))
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;
    use crate::cli::Cli;

    fn commands(parent: &Command, path: &str) -> Vec<(String, Command)> {
        let below = |it: &Command| commands(it, &format!("{path} {}", it.get_name()));
        [(path.to_owned(), parent.clone())].into_iter().chain(parent.get_subcommands().flat_map(below)).collect()
    }

    #[test]
    fn every_command_has_an_example() {
        for (path, _) in commands(&Cli::command(), "braid") {
            assert!(examples_of(&path).next().is_some(), "{path}");
        }
    }

    #[test]
    fn every_example_is_a_valid_command_line() {
        for line in EXAMPLES.lines().chain(FIRST_STEPS.lines().skip(1)) {
            let pieces = line.split(" > ").next().unwrap().split('\'').enumerate();
            let words =
                pieces.flat_map(|(at, it)| if at % 2 == 1 { vec![it] } else { it.split_whitespace().collect() });
            assert_eq!(Cli::command().try_get_matches_from(words).err().map(|it| it.to_string()), None, "{line}");
        }
    }

    #[test]
    fn every_command_that_answers_takes_json() {
        let mut braid = Cli::command().disable_help_subcommand(true);
        braid.build();
        let leaves = commands(&braid, "braid").into_iter().filter(|(_, it)| !it.has_subcommands());
        let plain = leaves.filter(|(_, it)| it.get_arguments().all(|flag| flag.get_long() != Some("json")));
        assert_eq!(
            plain.map(|(path, _)| path).collect::<Vec<_>>(),
            ["braid serve", "braid schema", "braid completions"]
        );
    }
}
