//! Options that can be parsed again on another machine.
//!
//! An option whose value is called `FILE` in the help names a file here, which travels with it. Any
//! other value, such as a `PATH`, is taken as it is.

use std::{
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
};

use clap::{Arg, ArgMatches, Args, Command, FromArgMatches, parser::ValueSource};
use serde::{Deserialize, Serialize};

use crate::{
    exit::{About, Failure},
    files,
};

/// The options `T`, and how they were given.
pub struct Portable<T> {
    pub parsed: T,
    given: Vec<(Arg, Option<OsString>)>,
}

/// One option of a command line.
#[derive(Serialize, Deserialize)]
pub enum Word {
    Text(String),
    File { option: String, text: String },
}

impl<T> Portable<T> {
    pub(super) fn pack(&self) -> Result<Vec<Word>, Failure> {
        let word = |(arg, value): &(Arg, Option<OsString>)| {
            let option = format!("--{}", arg.get_long().expect("every option has a long name"));
            let Some(value) = value else { return Ok(Word::Text(option)) };
            if arg.get_value_names().is_some_and(|names| names[0] == "FILE") {
                return Ok(Word::File { option, text: files::read_text(Path::new(value))? });
            }
            let value = value.to_str().ok_or("its value must be UTF-8 to go to a device").about(&option)?;
            Ok(Word::Text(format!("{option}={value}")))
        };
        self.given.iter().map(word).collect()
    }
}

/// Parses `words`, and keeps their files in `folder`.
pub fn unpack<T: Args>(words: Vec<Word>, folder: &Path) -> Result<T, Failure> {
    let argument = |(number, word): (usize, Word)| match word {
        Word::Text(text) => Ok(OsString::from(text)),
        Word::File { option, text } => {
            let path: PathBuf = folder.join(format!("{}-{number}", option.trim_start_matches('-')));
            fs::write(&path, text).about(path.display())?;
            Ok([option.as_ref(), "=".as_ref(), path.as_os_str()].into_iter().collect())
        }
    };
    let arguments = words.into_iter().enumerate().map(argument).collect::<Result<Vec<_>, Failure>>()?;
    let matches = command::<T>().try_get_matches_from(arguments);
    matches.and_then(|matches| T::from_arg_matches(&matches)).map_err(Failure::new)
}

fn command<T: Args>() -> Command {
    T::augment_args(Command::new("webtest").no_binary_name(true))
}

impl<T: Args> FromArgMatches for Portable<T> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut given = Vec::new();
        for arg in command::<T>().get_arguments() {
            let id = arg.get_id().as_str();
            match matches.value_source(id) {
                None | Some(ValueSource::DefaultValue) => {}
                Some(_) if !arg.get_action().takes_values() => given.push((arg.clone(), None)),
                Some(_) => {
                    let values = matches.get_raw(id).into_iter().flatten();
                    given.extend(values.map(|value| (arg.clone(), Some(value.into()))));
                }
            }
        }
        Ok(Self { parsed: T::from_arg_matches(matches)?, given })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|new| *self = new)
    }
}

impl<T: Args> Args for Portable<T> {
    fn augment_args(command: Command) -> Command {
        T::augment_args(command)
    }

    fn augment_args_for_update(command: Command) -> Command {
        T::augment_args_for_update(command)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Args, Debug, PartialEq)]
    struct Options {
        #[arg(short, long, default_value_t = 1)]
        number: u32,
        #[arg(long)]
        on: bool,
        #[arg(long)]
        off: bool,
        #[arg(long, allow_hyphen_values = true)]
        text: Vec<String>,
        #[arg(long, value_name = "FILE")]
        css: Option<PathBuf>,
    }

    #[test]
    fn options_and_their_files_arrive_as_they_were_given() {
        let (here, there) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let css = here.path().join("a.css");
        fs::write(&css, "p {}").unwrap();
        let line =
            ["-n7", "--on", "--text", "--off", "--text", "a='$(b)' \n", "--css", css.to_str().unwrap()];
        let given =
            Portable::<Options>::from_arg_matches(&command::<Options>().get_matches_from(line)).unwrap();

        let arrived: Options = unpack(given.pack().unwrap(), there.path()).unwrap();
        let copy = arrived.css.clone().unwrap();
        assert!(copy.starts_with(there.path()));
        assert_eq!(fs::read_to_string(&copy).unwrap(), "p {}");
        assert_eq!(arrived, Options { css: Some(copy), ..given.parsed });
    }
}
