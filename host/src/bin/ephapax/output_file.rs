//! A file that the command writes, such as a record or a module.
//!
//! It never replaces what the command reads, under any name or link. It is written beside its target and then renamed,
//! so a failure leaves an old file as it was.

use std::{
    fs::{self, File},
    io::{self, ErrorKind, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use same_file::Handle;
use tempfile::NamedTempFile;

pub struct OutputFile {
    /// For errors, as in `the record run.json`.
    description: String,
    target: Target,
}

enum Target {
    /// A device, a pipe, or the file behind a standard stream, as in `/dev/stdout`. Renaming would cut off its readers.
    Stream(File),
    /// The path is not a symbolic link.
    Regular { path: PathBuf, old: Option<Handle>, access: Access },
}

/// Who may read the file if it is new. An old one keeps its permissions.
#[derive(Clone, Copy)]
pub enum Access {
    Owner = 0o600,
    Umask = 0o666,
}

impl OutputFile {
    /// Finds out whether `path` can be written, and changes nothing. Call it before work that has effects.
    pub fn new(what: &str, path: &Path, access: Access) -> Result<Self> {
        let description = format!("{what} {}", path.display());
        let target = Target::new(path, access).with_context(|| format!("cannot write {description}"))?;
        Ok(OutputFile { description, target })
    }

    /// Fails if this is one of the program's files. Those are known only once it has been compiled.
    pub fn ensure_apart_from(&self, sources: &[impl AsRef<Path>]) -> Result<()> {
        let Target::Regular { old: Some(old), .. } = &self.target else { return Ok(()) };
        // Opening a named pipe again could block.
        for source in sources.iter().map(AsRef::as_ref).filter(|source| source.is_file()) {
            ensure!(
                Handle::from_path(source).ok().as_ref() != Some(old),
                "cannot write {}: that would overwrite the program's file {}",
                self.description,
                source.display()
            );
        }
        Ok(())
    }

    pub fn write(self, bytes: &[u8]) -> Result<()> {
        self.target.write(bytes).with_context(|| format!("cannot write {}", self.description))
    }
}

impl Target {
    fn new(path: &Path, access: Access) -> Result<Self> {
        let old = match File::options().append(true).open(path) {
            Ok(file) if !file.metadata()?.is_file() => return Ok(Target::Stream(file)),
            Ok(file) => Some(Handle::from_file(file)?),
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            Err(error) => return Err(error.into()),
        };
        let real = follow_links(path);
        if let Some(old) = &old {
            let is = |stream: io::Result<Handle>| stream.is_ok_and(|stream| stream == *old);
            ensure!(!is(Handle::stdin()), "that would overwrite the input");
            // A program that is refused may not get as far as naming its modules.
            let is_source = |path: &Path| path.extension().is_some_and(|extension| extension == "eph");
            ensure!(!is_source(path) && !is_source(&real), "that would overwrite the program, or another source file");
            if is(Handle::stdout()) || is(Handle::stderr()) {
                return Ok(Target::Stream(old.as_file().try_clone()?));
            }
        }
        tempfile::tempfile_in(folder_of(&real))?;
        Ok(Target::Regular { path: real, old, access })
    }

    fn write(self, bytes: &[u8]) -> io::Result<()> {
        match self {
            Target::Stream(mut file) => file.write_all(bytes),
            Target::Regular { path, old, access } => {
                let mut new = temporary_beside(&path, access)?;
                if let Some(old) = old {
                    new.as_file().set_permissions(old.as_file().metadata()?.permissions())?;
                }
                new.as_file_mut().write_all(bytes)?;
                Ok(new.persist(path).map(drop)?)
            }
        }
    }
}

fn temporary_beside(path: &Path, access: Access) -> io::Result<NamedTempFile> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(access as u32));
    builder.tempfile_in(folder_of(path))
}

/// Unlike `canonicalize`, it follows a link to a file that does not exist yet. A loop of links fails to open earlier.
fn follow_links(path: &Path) -> PathBuf {
    fs::read_link(path).map_or_else(|_| path.to_owned(), |target| follow_links(&folder_of(path).join(target)))
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
