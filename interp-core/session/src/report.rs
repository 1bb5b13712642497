//! The JSON report of a run.

use alloc::string::String;

use serde::{Serialize, Serializer, ser::SerializeMap};
use serde_json::value::RawValue;

use super::{Failure, Outcome};

/// An outcome with the output that the host captured. It serialises as the report of `--json`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Report {
    pub outcome: Outcome,
    pub stdout: String,
    pub stderr: String,
}

impl From<Failure> for Report {
    fn from(failure: Failure) -> Self {
        Report { outcome: failure.into(), ..Report::default() }
    }
}

impl Serialize for Report {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Outcome { value, result, error, usage, .. } = &self.outcome;
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("status", self.outcome.status())?;
        map.serialize_entry("value", value)?;
        if let Some(result) = result {
            let json: &RawValue = serde_json::from_str(result).map_err(serde::ser::Error::custom)?;
            map.serialize_entry("result", json)?;
        }
        map.serialize_entry("stdout", &self.stdout)?;
        map.serialize_entry("stderr", &self.stderr)?;
        map.serialize_entry("error", error)?;
        map.serialize_entry("fuel", &usage.fuel)?;
        map.serialize_entry("peak_memory", &usage.peak_memory)?;
        map.serialize_entry("peak_depth", &usage.peak_depth)?;
        map.end()
    }
}
