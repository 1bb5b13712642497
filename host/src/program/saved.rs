//! The bytes of a saved program.
//!
//! | bytes | |
//! |---|---|
//! | 8 | `EPHAPAXP` |
//! | 4 | the version of this layout, little-endian |
//! | | in postcard: the [`Recipe`], the id of the build that wrote it, and that build's [`Artifact`] as bytes |
//! | 4 | the CRC-32 of all the above, little-endian |
//!
//! Every later release reads the recipe, so its types must never change without a new version. Only the same build
//! reads the artifact. The checksum finds damage, and is no defence: anyone can write an artifact of their own.

use std::{borrow::Cow, sync::LazyLock};

use ephapax_session::{
    Compiled, Environment, Exported,
    record::{SharedData, escape_interpolation},
};
use serde::{Deserialize, Serialize};

use crate::{Error, Result, backend::wasm::GUEST};

const MAGIC: &[u8; 8] = b"EPHAPAXP";
/// In version 1, a `${` in a string was plain text.
const VERSION: u32 = 2;

/// Two builds with the same guest have the same bytecode.
static BUILD: LazyLock<u64> = LazyLock::new(|| (GUEST.len() as u64) << 32 | u64::from(crc32fast::hash(GUEST)));

/// All that is needed to compile a program again.
#[derive(Clone, Serialize, Deserialize)]
pub struct Recipe {
    pub entry: SavedFile,
    /// By the name that imports it.
    pub modules: Vec<(String, SavedFile)>,
    /// The one function that was compiled, if not all were.
    pub function: Option<String>,
    pub data: Vec<SharedData>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct SavedFile {
    pub name: String,
    #[serde(with = "ephapax_runtime::bytes")]
    pub bytes: Vec<u8>,
}

/// What compiling a recipe gave, for a host with this environment.
#[derive(Serialize, Deserialize)]
pub struct Artifact<'a> {
    pub environment: Environment,
    pub compiled: Cow<'a, Compiled>,
    pub exported: Cow<'a, Exported>,
}

#[derive(Serialize, Deserialize)]
struct Contents<'a> {
    recipe: Cow<'a, Recipe>,
    build: u64,
    #[serde(serialize_with = "ephapax_runtime::bytes::serialize")]
    artifact: &'a [u8],
}

pub fn write(recipe: &Recipe, artifact: &Artifact) -> Vec<u8> {
    let artifact = &postcard::to_stdvec(artifact).expect("a vector takes any artifact");
    let contents = Contents { recipe: Cow::Borrowed(recipe), build: *BUILD, artifact };
    let header = [&MAGIC[..], &VERSION.to_le_bytes()].concat();
    let mut bytes = postcard::to_extend(&contents, header).expect("a vector takes any program");
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    bytes
}

/// The recipe, and the artifact if this build can read it.
pub fn read(bytes: &[u8]) -> Result<(Recipe, Option<Artifact<'static>>)> {
    let damaged = || Error::Saved("it is damaged or cut short".into());
    if !bytes.starts_with(MAGIC) {
        return Err(Error::Saved("these bytes are not from `Program::save`".into()));
    }
    let (covered, checksum) = bytes.split_last_chunk().ok_or_else(damaged)?;
    let rest = covered.strip_prefix(MAGIC).filter(|_| crc32fast::hash(covered) == u32::from_le_bytes(*checksum));
    let (version, rest) = rest.and_then(<[u8]>::split_first_chunk).ok_or_else(damaged)?;
    let version = u32::from_le_bytes(*version);
    if !(1..=VERSION).contains(&version) {
        return Err(Error::Saved(format!("it has version {version}, and this release reads up to version {VERSION}")));
    }
    let Contents { recipe, build, artifact } = postcard::from_bytes(rest).map_err(|_| damaged())?;
    let mut recipe = recipe.into_owned();
    if version == 1 {
        let modules = recipe.modules.iter_mut().map(|(_, file)| file);
        modules.chain([&mut recipe.entry]).for_each(|file| escape_interpolation(&mut file.bytes));
        return Ok((recipe, None));
    }
    let artifact = (build == *BUILD).then(|| postcard::from_bytes(artifact).map_err(|_| damaged()));
    Ok((recipe, artifact.transpose()?))
}
