//! A script drives this host's files and transactions through linear handles, and fails half-way.
//!
//! `cargo run --example ledger` settles three bills. The first is paid; the script itself gives the second up; the
//! third hits a runtime error while it holds both handles. The host gets them back, and nothing is left half done.

use std::{
    collections::BTreeMap,
    fs,
    io::Write,
    path::PathBuf,
    sync::{Arc, Mutex},
};

use anyhow::{Context, Result, ensure};
use ephapax::{Borrowed, Host, Owned, Resource, Sandbox, Source};
use tempfile::NamedTempFile;

type Accounts = BTreeMap<String, i64>;

/// Works on a copy of the accounts, so dropping it is the rollback.
struct Transaction(Accounts);

impl Resource for Transaction {
    const NAME: &str = "Transaction";
}

impl Transaction {
    fn transfer(&mut self, from: &str, to: &str, cents: i64) -> Result<(), String> {
        let balance = self.0.get_mut(from).filter(|balance| (0..=**balance).contains(&cents));
        *balance.ok_or_else(|| format!("{from} cannot pay {cents}"))? -= cents;
        *self.0.entry(to.into()).or_default() += cents;
        Ok(())
    }
}

/// Gets its name only when it is closed; dropping it deletes the draft.
struct File {
    draft: NamedTempFile,
    path: PathBuf,
}

impl Resource for File {
    const NAME: &str = "File";
}

fn host(accounts: &Arc<Mutex<Accounts>>, folder: PathBuf) -> Host {
    let (read, written) = (Arc::clone(accounts), Arc::clone(accounts));
    Host::new()
        .function("begin", move || Owned(Transaction(read.lock().unwrap().clone())))
        // A plain `Result` is the script's to handle.
        .function("transfer", |mut transaction: Owned<Transaction>, from: String, to: String, cents: i64| {
            let result = transaction.transfer(&from, &to, cents);
            (transaction, result)
        })
        .function("commit", move |Owned(Transaction(changed))| *written.lock().unwrap() = changed)
        .function("roll_back", |_: Owned<Transaction>| ())
        // An `anyhow::Result` ends the run.
        .function("create", move |name: String| {
            // The name comes from the script, which must not reach outside the folder.
            ensure!(name.chars().all(char::is_alphanumeric), "{name:?} is not a plain name");
            Ok(Owned(File { draft: NamedTempFile::new_in(&folder)?, path: folder.join(name + ".txt") }))
        })
        .function("write_line", |file: Borrowed<File>, line: String| {
            writeln!(file.draft.as_file(), "{line}").context("cannot write")
        })
        .function("close", |Owned(File { draft, path })| draft.persist(path).map(drop).context("cannot save"))
        .function("discard", |_: Owned<File>| ())
}

/// Settles the bills, and tells what each left behind.
fn story() -> Result<Vec<String>> {
    let folder = tempfile::tempdir()?;
    let accounts = Arc::new(Mutex::new(Accounts::from([("ada".into(), 5000), ("bo".into(), 2000)])));
    let sandbox = Sandbox::new().host(host(&accounts, folder.path().into()));
    let program = sandbox.compile_function(Source::new("settle.eph", include_str!("settle.eph")), "settle")?;

    let bills = [
        ("lunch", vec![("soup", 1200, vec!["ada", "bo"]), ("cake", 400, vec!["bo"])]),
        ("dinner", vec![("wine", 1000, vec!["ada"]), ("fish", 3000, vec!["ada", "bo"])]),
        ("drinks", vec![("beer", 600, vec!["ada"]), ("nuts", 300, vec![])]),
    ];
    let mut story = Vec::new();
    for (name, items) in bills {
        story.push(match program.call::<Result<(), String>>("settle", (name, items)) {
            Ok(Ok(())) => format!("{name}: paid"),
            Ok(Err(why)) => format!("{name}: given up, as {why}"),
            Err(error) => format!("{name}: {error}"),
        });
        let files = fs::read_dir(&folder)?.map(|file| Ok(file?.file_name())).collect::<Result<Vec<_>>>()?;
        story.push(format!("accounts {:?}, files {files:?}\n", accounts.lock().unwrap()));
    }
    story.push(fs::read_to_string(folder.path().join("lunch.txt"))?);
    Ok(story)
}

fn main() -> Result<()> {
    print!("{}", story()?.join("\n"));
    Ok(())
}

#[test]
fn a_failed_bill_changes_no_account_and_leaves_no_file() -> Result<()> {
    let story = story()?;
    let after_lunch = "accounts {\"ada\": 4400, \"bo\": 1000, \"cafe\": 1600}, files [\"lunch.txt\"]\n";
    assert_eq!([&story[1], &story[3], &story[5]], [after_lunch; 3]);
    assert_eq!([&story[0], &story[2]], ["lunch: paid", "dinner: given up, as bo cannot pay 1500"]);
    assert!(story[4].starts_with("drinks: Runtime error: Division by zero"), "{}", story[4]);
    assert_eq!(story[6], "soup: ada pays 600\nsoup: bo pays 600\ncake: bo pays 400\n");
    Ok(())
}
