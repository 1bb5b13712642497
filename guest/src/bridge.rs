//! What compiled code imports.

ephapax_runtime::export_bridge!();
