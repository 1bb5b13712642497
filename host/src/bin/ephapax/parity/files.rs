//! Parity of the programs in files and folders.

use std::{
    io::{self, IsTerminal, Read},
    path::PathBuf,
    sync::{Arc, Mutex, PoisonError},
};

use anyhow::{Context, Result, ensure};
use ephapax::{
    Source,
    parity::{Parity, Trial},
};
use walkdir::WalkDir;

use super::{Args, summary::Finding};
use crate::streams;

pub struct Files<'args> {
    parity: Parity,
    args: &'args Args,
    paths: Vec<PathBuf>,
    input: SharedInput,
}

impl<'args> Files<'args> {
    pub fn find(parity: Parity, args: &'args Args) -> Result<Self> {
        let mut paths = Vec::new();
        for root in &args.paths {
            root.metadata().with_context(|| format!("cannot read {}", root.display()))?;
            let before = paths.len();
            for entry in WalkDir::new(root).sort_by_file_name() {
                let path = entry.with_context(|| format!("cannot search {}", root.display()))?.into_path();
                if !path.is_dir() && (path == *root || path.extension().is_some_and(|extension| extension == "eph")) {
                    paths.push(path);
                }
            }
            ensure!(paths.len() > before, "there is no .eph file in {}", root.display());
        }
        Ok(Files { parity, args, paths, input: SharedInput::default() })
    }

    pub fn count(&self) -> u64 {
        self.paths.len() as u64
    }

    pub fn check(&self, index: u64) -> Finding {
        let path = &self.paths[index as usize];
        let name = path.display().to_string();
        let verdict = Source::read(path).and_then(|source| {
            let mut trial = match &self.args.call {
                Some(function) => Trial::new(source).call(function, &self.args.args).argv([&name]),
                None => Trial::new(source).argv([&name].into_iter().chain(&self.args.args)),
            };
            // Nobody expects to type the input of a whole folder.
            if self.paths.len() == 1 || !io::stdin().is_terminal() {
                trial = trial.stdin(self.input.clone());
            }
            self.parity.check(trial)
        });
        Finding { name, verdict, case: None }
    }
}

/// Standard input, which each copy reads from its start.
#[derive(Clone, Default)]
struct SharedInput {
    read: Arc<Mutex<Vec<u8>>>,
    position: usize,
}

impl Read for SharedInput {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut read = self.read.lock().unwrap_or_else(PoisonError::into_inner);
        if self.position == read.len() {
            let length = streams::stdin().read(buffer)?;
            read.extend(&buffer[..length]);
        }
        let length = (&read[self.position..]).read(buffer)?;
        self.position += length;
        Ok(length)
    }
}
