//! A host with files, which notes how each one came back.

use std::sync::{Arc, Mutex};

use ephapax::{Borrowed, Host, Owned, Resource};

pub const EXTERNS: &str = r#"
extern "host" {
  linear type File
  fn open(name: String): File
  fn size(file: &File): I64
  fn close(file: File): ()
}
"#;

#[derive(Clone, Default)]
pub struct Ledger(Arc<Mutex<Vec<String>>>);

pub struct File {
    name: String,
    closed: bool,
    ledger: Ledger,
}

impl Resource for File {
    const NAME: &str = "File";
}

impl Drop for File {
    fn drop(&mut self) {
        let how = if self.closed { "closed" } else { "dropped" };
        self.ledger.0.lock().unwrap().push(format!("{how} {}", self.name));
    }
}

impl Ledger {
    pub fn host(&self) -> Host {
        let ledger = self.clone();
        Host::new()
            .function("open", move |name: String| Owned(File { name, closed: false, ledger: ledger.clone() }))
            .function("size", |file: Borrowed<File>| file.name.len() as i64)
            .function("close", |mut file: Owned<File>| file.closed = true)
    }

    /// What has happened since the last time.
    pub fn take(&self) -> Vec<String> {
        std::mem::take(&mut self.0.lock().unwrap())
    }
}
