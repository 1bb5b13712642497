//! Modules under the entry file's folder. Neither a name nor a symbolic link leads out of it.
//!
//! `import a/b` is answered by `a/b.eph` and by each file that starts with `module a/b`. The folder is searched for
//! such lines only once, and not at all if `a/b.eph` exists and lacks one.

use std::{
    collections::{BTreeMap, HashSet, VecDeque},
    fs,
    path::{Path, PathBuf},
};

use ephapax_compiler::{stdlib, syntax::declared_module};

use super::read_start;

/// How many directory entries are searched for a `module` line, nearest first.
const SEARCHED: usize = 100_000;
/// Fewer for the name of a standard module, so that `import List` stays quick in a home folder.
const SEARCHED_FOR_STANDARD: usize = 1_000;
/// How far into a file its `module` line is looked for.
const HEAD: usize = 1 << 16;

pub struct Folder {
    /// As the user wrote it, for the names of files. It is empty for the current folder.
    root: PathBuf,
    /// The files that the search has seen so far, by their `module` lines.
    declared: BTreeMap<String, Vec<ModuleFile>>,
    /// Relative to the root.
    unsearched: VecDeque<PathBuf>,
    searched: usize,
}

/// A regular file inside the folder.
#[derive(Clone)]
pub struct ModuleFile {
    /// The path for messages, which starts as the user wrote the folder's.
    pub shown: PathBuf,
    /// The path without symbolic links.
    pub real: PathBuf,
}

impl ModuleFile {
    fn declared_module(&self) -> Option<String> {
        declared_module(&read_start(&self.real, HEAD).ok()?)
    }
}

impl Folder {
    pub fn new(root: PathBuf) -> Self {
        Folder { root, declared: BTreeMap::new(), unsearched: [PathBuf::new()].into(), searched: 0 }
    }

    /// The files that answer `import name`. A link and its target count as one.
    pub fn find(&mut self, name: &str) -> Vec<ModuleFile> {
        // The name comes from the guest, so it is not taken to be a module's.
        let is_word = |part: &str| !part.is_empty() && !part.contains(['.', '\\', ':', '\0']);
        if !name.split('/').all(is_word) {
            return Vec::new();
        }
        let mut files = Vec::from_iter(self.resolve(Path::new(&format!("{name}.eph"))));
        if files.iter().all(|file| file.declared_module().as_deref() == Some(name)) {
            files.extend_from_slice(self.search(name));
        }
        let mut seen = HashSet::new();
        files.retain(|file| seen.insert(file.real.clone()));
        files
    }

    fn path(&self, relative: &Path) -> PathBuf {
        Path::new(".").join(&self.root).join(relative)
    }

    fn resolve(&self, relative: &Path) -> Option<ModuleFile> {
        let real = self.path(relative).canonicalize().ok()?;
        let is_inside = real.starts_with(self.path(Path::new("")).canonicalize().ok()?);
        (is_inside && real.is_file()).then(|| ModuleFile { shown: self.root.join(relative), real })
    }

    /// It goes on past the first file that declares `name`, since there may be a second.
    fn search(&mut self, name: &str) -> &[ModuleFile] {
        let limit = if stdlib::source(name).is_some() { SEARCHED_FOR_STANDARD } else { SEARCHED };
        while self.searched < limit
            && let Some(folder) = self.unsearched.pop_front()
        {
            self.search_in(&folder);
        }
        self.declared.get(name).map_or(&[], Vec::as_slice)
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
                && let Some(file) = self.resolve(&relative)
                && let Some(name) = file.declared_module()
            {
                self.declared.entry(name).or_default().push(file);
            }
        }
    }
}
