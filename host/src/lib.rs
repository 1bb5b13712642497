
pub mod record;
