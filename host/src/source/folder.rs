//! Modules under the entry file's folder. Neither a name nor a symbolic link leads out of it.

use std::{
    collections::{BTreeMap, VecDeque},
    fs,
    path::{Path, PathBuf},
};

use ephapax_compiler::{stdlib, syntax::declared_module};
use ephapax_session::File;

use super::{read_file, read_start};
use crate::Result;

/// How many directory entries are searched for a `module` line, nearest first.
const SEARCHED: usize = 100_000;
/// Fewer for the name of a standard module, so that `import List` stays quick in a home folder.
const SEARCHED_FOR_STANDARD: usize = 1_000;
/// How far into a file its `module` line is looked for.
const HEAD: usize = 1 << 16;

pub struct Folder {
    /// As the user wrote it, for the names of files. It is empty for the current folder.
    root: PathBuf,
    /// The files that the search has seen so far, by their `module` lines. Paths are relative to the root.
    declared: BTreeMap<String, PathBuf>,
    unsearched: VecDeque<PathBuf>,
    searched: usize,
}

impl Folder {
    pub fn new(root: PathBuf) -> Self {
        Folder { root, declared: BTreeMap::new(), unsearched: [PathBuf::new()].into(), searched: 0 }
    }

    pub fn find(&mut self, name: &str) -> Result<Option<File>> {
        // The name comes from the guest, so it is not taken to be a module's.
        let is_word = |part: &str| !part.is_empty() && !part.contains(['.', '\\', ':', '\0']);
        if !name.split('/').all(is_word) {
            return Ok(None);
        }
        let mut relative = PathBuf::from(format!("{name}.eph"));
        if self.resolve(&relative).is_none() {
            let Some(declared) = self.search(name) else { return Ok(None) };
            relative = declared;
        }
        self.resolve(&relative).map(|path| read_file(&path, &self.root.join(relative))).transpose()
    }

    fn path(&self, relative: &Path) -> PathBuf {
        Path::new(".").join(&self.root).join(relative)
    }

    /// The real path of a regular file, if it lies inside the folder.
    fn resolve(&self, relative: &Path) -> Option<PathBuf> {
        let path = self.path(relative).canonicalize().ok()?;
        (path.starts_with(self.path(Path::new("")).canonicalize().ok()?) && path.is_file()).then_some(path)
    }

    fn search(&mut self, name: &str) -> Option<PathBuf> {
        let limit = if stdlib::source(name).is_some() { SEARCHED_FOR_STANDARD } else { SEARCHED };
        while !self.declared.contains_key(name) && self.searched < limit {
            let folder = self.unsearched.pop_front()?;
            self.search_in(&folder);
        }
        self.declared.get(name).cloned()
    }

    fn search_in(&mut self, folder: &Path) {
        let Ok(entries) = fs::read_dir(self.path(folder)) else { return };
        let mut entries: Vec<_> = entries.flatten().take(SEARCHED).collect();
        entries.sort_by_cached_key(fs::DirEntry::file_name);
        self.searched += entries.len();
        for entry in entries {
            let relative = folder.join(entry.file_name());
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                self.unsearched.push_back(relative);
            } else if relative.extension().is_some_and(|extension| extension == "eph")
                && let Some(head) = self.resolve(&relative).and_then(|path| read_start(&path, HEAD).ok())
                && let Some(name) = declared_module(&head)
            {
                self.declared.entry(name).or_insert(relative);
            }
        }
    }
}
