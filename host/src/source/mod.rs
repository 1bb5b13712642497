//! A program's text, and where its imports come from.

mod folder;

use std::{
    collections::BTreeMap,
    fs,
    io::Read,
    path::{Path, PathBuf},
    sync::LazyLock,
};

use ephapax_runtime::source::MAX_SOURCE_BYTES;
use ephapax_session::{AmbiguousModule, File, Reply};
use folder::Folder;

use crate::{Error, Result};

/// The entry file of a program. A string converts to one that is named `main.eph`.
///
/// A program can import the standard modules, those given to [`Source::module`] and, if it came from
/// [`Source::read`], the files under its own folder. Nothing else is ever read.
#[derive(Clone, Debug)]
pub struct Source {
    file: File,
    given: BTreeMap<String, File>,
    folder: Option<PathBuf>,
}

impl Source {
    /// `name` is what diagnostics and traces call it. Text that is not UTF-8 is refused when it is compiled.
    pub fn new(name: impl Into<String>, text: impl Into<Vec<u8>>) -> Self {
        Source { file: File { name: name.into(), bytes: text.into() }, given: BTreeMap::new(), folder: None }
    }

    /// Reads a file, and lets it import the files under its folder.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Ok(Source { file: read_file(path, path)?, given: BTreeMap::new(), folder: path.parent().map(Path::to_owned) })
    }

    /// Offers a module, named as in `shapes/plane`, for the program to import.
    #[must_use]
    pub fn module(mut self, name: &str, text: impl Into<Vec<u8>>) -> Self {
        self.given.insert(name.into(), File { name: format!("{name}.eph"), bytes: text.into() });
        self
    }

    pub(crate) fn module_files(mut self, files: impl IntoIterator<Item = (String, File)>) -> Self {
        self.given.extend(files);
        self
    }

    /// Lets the program import the files under this folder.
    #[must_use]
    pub fn folder(self, folder: impl Into<PathBuf>) -> Self {
        Source { folder: Some(folder.into()), ..self }
    }

    pub fn name(&self) -> &str {
        &self.file.name
    }

    pub(crate) fn file(&self) -> &File {
        &self.file
    }

    pub(crate) fn modules(&self) -> Modules {
        Modules { given: self.given.clone(), folder: self.folder.clone().map(Folder::new), supplied: Vec::new() }
    }
}

impl From<&str> for Source {
    fn from(text: &str) -> Self {
        Source::new("main.eph", text)
    }
}

impl From<&String> for Source {
    fn from(text: &String) -> Self {
        text.as_str().into()
    }
}

impl From<String> for Source {
    fn from(text: String) -> Self {
        Source::new("main.eph", text)
    }
}

impl From<&Source> for Source {
    fn from(source: &Source) -> Self {
        source.clone()
    }
}

static ZONES: LazyLock<File> =
    LazyLock::new(|| File { name: ephapax_zones::MODULE.into(), bytes: ephapax_zones::database().into() });

/// Finds the modules that one compilation asks for.
#[derive(Default)]
pub(crate) struct Modules {
    given: BTreeMap<String, File>,
    folder: Option<Folder>,
    /// By the names that asked for them.
    supplied: Vec<(String, File)>,
}

impl Modules {
    /// Answers a session that has paused for these modules. One that was given wins over the folder's files.
    pub fn reply_to(&mut self, names: &[String]) -> Result<Reply> {
        let mut files = Vec::new();
        for name in names {
            files.push(match (self.given.get(name), &mut self.folder) {
                (None, _) if name == ephapax_zones::MODULE => Some(ZONES.clone()),
                (None, Some(folder)) => match &folder.find(name)[..] {
                    [] => None,
                    [only] => Some(read_file(&only.real, &only.shown)?),
                    several => {
                        let files = several.iter().map(|file| file.shown.display().to_string()).collect();
                        return Ok(Reply::Ambiguous(AmbiguousModule { module: name.clone(), files }));
                    }
                },
                (file, _) => file.cloned(),
            });
        }
        self.supplied.extend(names.iter().zip(&files).filter_map(|(name, file)| Some((name.clone(), file.clone()?))));
        Ok(Reply::Modules(files))
    }

    /// The modules that were found so far.
    pub fn supplied(&self) -> Vec<(String, File)> {
        self.supplied.clone()
    }
}

fn read_file(path: &Path, shown: &Path) -> Result<File> {
    let name = shown.display().to_string();
    // One byte past the limit is enough to be refused, so an endless file is not read to its end.
    match read_start(path, MAX_SOURCE_BYTES + 1) {
        Ok(bytes) => Ok(File { name, bytes }),
        Err(cause) => Err(Error::Read { path: name, cause }),
    }
}

fn read_start(path: &Path, limit: usize) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    fs::File::open(path)?.take(limit as u64).read_to_end(&mut bytes)?;
    Ok(bytes)
}
